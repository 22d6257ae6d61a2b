"""Putting our hooks into an agent's settings, and taking them out."""

import json

import pyjson5
import pytest
import yaml

from critiqor.errors import CritiqorError
from critiqor.guard.hookup import hook_command
from critiqor.plugins import profile_of

COMMAND = hook_command("claude-code")
OWN = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint ünïcode"}]}
hooks = profile_of("claude-code").hooks


@pytest.mark.parametrize(
    "text",
    [
        "{}\n",
        '{"model":"opus"}',
        '\ufeff{\r\n\t"model": "opus"\r\n}\r\n',
        '// mine\n{\n  /* why */ "model": "opus" // the best\n}\n',
        json.dumps({"hooks": {"PreToolUse": [OWN], "Notification": [OWN]}, "env": {}}, indent=4),
    ],
)
def test_the_users_settings_are_kept_and_come_back_letter_for_letter(text):
    added = hooks.added(text, COMMAND)
    before, after = (pyjson5.decode(version.removeprefix("\ufeff")) for version in (text, added))
    *own, ours = after.pop("hooks")["PreToolUse"]
    assert own == before.pop("hooks", {}).get("PreToolUse", [])
    assert (after, ours["hooks"][0]["command"]) == (before, COMMAND)
    assert hooks.added(added, COMMAND) == added
    assert hooks.removed(added) == text


def test_the_command_of_an_older_installation_is_replaced():
    older = hooks.added("", "/old/python /old/critiqor_hook.py claude-code")
    assert hooks.added(older, COMMAND) == hooks.added("", COMMAND)


def test_hooks_that_the_user_put_beside_ours_stay():
    settings = json.loads(hooks.added("", COMMAND))
    settings["hooks"]["Stop"][0]["hooks"] += OWN["hooks"]
    settings["hooks"]["PreToolUse"].append(OWN)
    left = {"hooks": {"PreToolUse": [OWN], "Stop": [{"hooks": OWN["hooks"]}]}}
    assert json.loads(hooks.removed(json.dumps(settings))) == left


@pytest.mark.parametrize("text", ['{"model": ', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_settings_that_cannot_be_understood_are_not_changed(text):
    with pytest.raises(CritiqorError, match=r"settings\.json .* Mend it"):
        hooks.added(text, COMMAND)


@pytest.mark.parametrize(
    "text",
    [
        "# Mine\nmodel:\n  default: 'big'  # the best\napprovals:\n  mode: off\n",
        "hooks:\n  pre_tool_call:\n    - command: lint  # mine\n  on_session_end:\n    - command: tidy\n",
    ],
)
def test_hermes_keeps_the_users_comments_and_hooks(text):
    hermes = profile_of("hermes").hooks
    added = hermes.added(text, COMMAND)
    assert yaml.safe_load(added)["hooks"]["pre_tool_call"][-1]["command"] == COMMAND
    assert hermes.added(added, COMMAND) == added
    assert hermes.removed(added) == text


@pytest.mark.parametrize("text", ["", "# Only a comment\n", "hooks: {}\n", "hooks:\n", "\ufeffa: 1\r\n"])
def test_hermes_takes_hooks_into_settings_that_have_none(text):
    added = profile_of("hermes").hooks.added(text, COMMAND)
    assert yaml.safe_load(added)["hooks"]["pre_verify"][0]["command"] == COMMAND
    assert ("# Only" in added) == ("# Only" in text)
