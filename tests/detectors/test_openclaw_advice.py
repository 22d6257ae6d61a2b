"""Every config key and command that the profile recommends must exist in the real OpenClaw."""

import json
import os
import re
import subprocess

import pytest

from critiqor_adapters.openclaw.fixes import COMMANDS, FIXES
from tests.parts import find

pytestmark = pytest.mark.real("openclaw")

KEY = re.compile(r"`([a-z]\w*(?:\.(?:\w+|<\w+>))+)(?:[:= ][^`]*)?`")
COMMAND = re.compile(r"`openclaw ([^`]+)`")


def recommended(pattern):
    texts = (re.sub(r"\{\w+\}", "<value>", advice) for advice in FIXES.values())
    return sorted({found for text in texts for found in pattern.findall(text)})


@pytest.fixture(scope="module")
def openclaw(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / ".openclaw").mkdir()
    (home / ".openclaw" / "openclaw.json").write_text('{"update": {"checkOnStart": false}}')

    def run(*args):
        # Through a file, because Node may exit before a pipe has taken megabytes.
        with (home / "output").open("w") as output:
            environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
            subprocess.run([find("openclaw"), *args], env=environment, stdout=output, check=False)
        return (home / "output").read_text(encoding="utf-8")

    return run


@pytest.fixture(scope="module")
def schema(openclaw):
    return json.loads(openclaw("config", "schema"))


def has_key(schema, names):
    if not names:
        return not schema.get("deprecated")
    if any(has_key(choice, names) for word in ("anyOf", "oneOf", "allOf") for choice in schema.get(word, ())):
        return True
    name, *rest = names
    inner = schema.get("additionalProperties") if name[0] == "<" else schema.get("properties", {}).get(name)
    return isinstance(inner, dict) and has_key(inner, rest)


def has_command(openclaw, command):
    words = [word for word in command.split() if word[0].isalpha() and word.islower()]
    usage = openclaw(*words, "--help")
    flags = [word for word in command.split() if word.startswith("--")]
    known = re.search(rf"Usage: openclaw {' '.join(words)}\b", usage)
    return bool(known) and all(re.search(rf"{flag}[\s,]", usage) for flag in flags)


def test_every_recommended_key_exists(schema):
    keys = recommended(KEY)
    assert {"tools.loopDetection.enabled", "models.providers.<id>.timeoutSeconds"} <= set(keys)
    assert [key for key in keys if not has_key(schema, key.split("."))] == []


@pytest.mark.parametrize(
    "key",
    [
        "tools.loopDetection.warningThreshold",
        "agents.defaults.compaction.reserveTokens",
        "agents.defaults.memorySearch",
        "agents.defaults.usageBudget",
    ],
)
def test_a_retired_key_is_caught(schema, key):
    assert KEY.findall(f"Set `{key}: 5`.") == [key]
    assert not has_key(schema, key.split("."))


def test_no_setting_is_recommended_that_is_already_the_default():
    defaults = ("compaction.mode", "qualityGuard.enabled", "memoryFlush.enabled", "exec.notifyOnExit")
    assert [key for key in recommended(KEY) if key.endswith(defaults)] == []


def test_every_recommended_command_exists(openclaw):
    commands = {re.sub(r" <\w+>", "", command) for command in recommended(COMMAND)}
    assert "memory index --force" in commands
    assert [command for command in sorted(commands) if not has_command(openclaw, command)] == []


def test_an_invented_command_is_caught(openclaw):
    assert not has_command(openclaw, "skills repair")


def test_every_setting_that_the_digest_offers_is_taken(openclaw):
    settings = dict(re.findall(r"config set (\S+) (\w+)", " ".join(COMMANDS.values())))
    values = {key: json.loads(text) if text != "idle" else text for key, text in settings.items()}
    openclaw(
        "config", "set", "--batch-json", json.dumps([{"path": k, "value": v} for k, v in values.items()])
    )
    assert openclaw("config", "get", "session.reset.mode").split()[-1] == "idle"
