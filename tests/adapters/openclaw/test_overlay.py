import json

import pytest

from critiqor.errors import CritiqorError
from critiqor_adapters.openclaw.home import Home
from critiqor_adapters.openclaw.overlay import overlay_for


def profile_with(home, config, **others):
    state = home / ".openclaw"
    state.mkdir()
    for name, content in {"openclaw": config, **others}.items():
        (state / f"{name}.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Home.locate({"HOME": str(home)})


@pytest.mark.parametrize(
    ("env", "args", "state", "config"),
    [
        ({}, [], ".openclaw", ".openclaw/openclaw.json"),
        ({}, ["--profile", "work", "chat"], ".openclaw-work", ".openclaw-work/openclaw.json"),
        ({}, ["chat", "--profile=default"], ".openclaw", ".openclaw/openclaw.json"),
        ({}, ["--dev", "chat"], ".openclaw-dev", ".openclaw-dev/openclaw.json"),
        ({}, ["gateway", "--dev"], ".openclaw", ".openclaw/openclaw.json"),
        ({"OPENCLAW_HOME": "~/claw"}, [], "claw/.openclaw", "claw/.openclaw/openclaw.json"),
        ({"OPENCLAW_STATE_DIR": "~/state"}, ["--profile", "work"], "state", "state/openclaw.json"),
        ({"OPENCLAW_STATE_DIR": "~/.openclaw"}, ["--dev"], ".openclaw-dev", ".openclaw-dev/openclaw.json"),
        ({"OPENCLAW_CONFIG_PATH": " ~/my.json5 "}, [], ".openclaw", "my.json5"),
    ],
)
def test_the_profile_is_found_as_openclaw_finds_it(tmp_path, env, args, state, config):
    assert Home.locate({"HOME": str(tmp_path), **env}, args) == Home(tmp_path / state, tmp_path / config)


def test_a_profile_name_cannot_be_a_path():
    with pytest.raises(CritiqorError, match="not a profile name"):
        Home.locate({}, ["--profile", "../other"])


@pytest.mark.parametrize("config", ["{}", "{plugins: {allow: []}}", "[]", "{plugins: null}"])
def test_no_list_of_allowed_plugins_is_started(tmp_path, config):
    assert "allow" not in overlay_for(profile_with(tmp_path, config))["plugins"]


@pytest.mark.parametrize(
    "config",
    [
        "// mine\n{plugins: {allow: ['theirs',],},}",
        b'\xef\xbb\xbf{\r\n"plugins": {"allow": ["theirs"]}\r\n}\r\n\r\n',
        '{plugins: {$include: "./section.json"}, agents: {$include: "./not-our-business.json"}}',
        '{$include: ["./whole.json"], plugins: {enabled: true}}',
    ],
)
def test_the_users_list_is_joined_wherever_it_is(tmp_path, config):
    section = {"allow": ["theirs"]}
    profile = profile_with(
        tmp_path, config, section=json.dumps(section), whole=json.dumps({"plugins": section})
    )
    assert overlay_for(profile)["plugins"]["allow"] == ["critiqor"]


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("{plugins: {enabled: false}}", "turns all plugins off"),
        ("{plugins: {deny: ['critiqor']}}", "plugins.deny"),
        ("{plugins: ", "not valid JSON5"),
        ("[" * 100_000, "not valid JSON5"),
        ("{$include: './openclaw.json'}", "circle of includes"),
        ("{$include: './gone.json'}", "Cannot read"),
    ],
    ids=lambda value: value[:20],
)
def test_a_config_that_cannot_work_is_refused_with_its_cause(tmp_path, config, complaint):
    with pytest.raises(CritiqorError, match=complaint):
        overlay_for(profile_with(tmp_path, config))
