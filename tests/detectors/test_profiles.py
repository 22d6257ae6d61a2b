"""What is particular to an agent comes from its profile."""

import re
from string import Formatter

import pytest

from critiqor.detector import ToolCallEvent
from critiqor.plugins import installed_profiles
from critiqor.testing import Trace, findings
from scripts.fix_topics import ROOT, topics

PROFILES = {plugin.name: plugin.target for plugin in installed_profiles()}
TOPICS = topics()


@pytest.mark.parametrize("agent", PROFILES)
def test_every_fix_is_for_a_topic_that_is_asked_and_holds_only_its_values(agent):
    for name, advice in PROFILES[agent].fixes.items():
        wanted = {value for _, value, _, _ in Formatter().parse(advice) if value is not None}
        given = [set(topic.values) for topic in TOPICS if topic.name == name]
        assert given, f"nothing asks for the topic {name}"
        assert all(wanted <= values for values in given), name


@pytest.mark.parametrize(
    ("agent", "advice"),
    [
        ("openclaw", "`tools.loopDetection.enabled`"),
        ("crewai", "`max_iter`"),
        ("autogen", "`max_tool_iterations`"),
        ("home-made", "Cap the steps"),
    ],
)
def test_a_loop_gets_the_advice_of_its_agent(agent, advice):
    (loop,) = findings(Trace(agent).tool("deploy", returns="Error: locked", times=5))
    assert advice in loop.fix


@pytest.mark.parametrize(("agent", "severity"), [("openclaw", "high"), ("claude-code", "medium")])
def test_a_silent_call_is_not_grave_where_it_may_be_waiting_for_permission(agent, severity):
    run = Trace(agent).user("Build it.").add(ToolCallEvent(tool="shell")).wait(9000).state("tick")
    assert [finding.severity for finding in findings(run)] == [severity]


@pytest.mark.parametrize(("agent", "found"), [("openclaw", []), ("home-made", ["duplicate_message"])])
def test_only_the_agent_that_sends_a_prompt_knows_it_for_its_own(agent, found):
    run = Trace(agent)
    for _ in range(3):
        run.user("Read HEARTBEAT.md if it exists.")
    assert [finding.detector for finding in findings(run)] == found


def naming(agent):
    """Its title, its entry point as a string, and the words that only it uses."""
    profile = PROFILES[agent]
    title = ".?".join(map(re.escape, re.split(r"\W", profile.title)))
    own_file = [profile.instructions] if profile.instructions.endswith(".md") else []
    words = map(re.escape, [f'"{agent}"', *profile.silence, *own_file])
    return re.compile("|".join([rf"(?i:\b{title}\b)", *words]))


@pytest.mark.parametrize("agent", PROFILES)
def test_no_detector_and_no_core_module_names_an_agent(agent):
    modules = {*(ROOT / "detectors").rglob("*.py"), *(ROOT / "critiqor").rglob("*.py")}
    # Commands are named for agents, and the default agent of a `Trace` is a promise.
    modules -= {*(ROOT / "critiqor" / "cli").rglob("*.py"), ROOT / "critiqor" / "testing.py"}
    name = naming(agent)
    assert sorted(str(m.relative_to(ROOT)) for m in modules if name.search(m.read_text("utf-8"))) == []


@pytest.mark.parametrize("text", ['== "claude-code"', "claude_code.files", "In Claude Code,", "CLAUDE.md"])
def test_an_agent_is_named_in_many_ways(text):
    assert naming("claude-code").search(text)
