from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter

from hypothesis import given
from hypothesis import strategies as st

from critiqor.detector import Detector, Finding, Message, Run, Waste
from critiqor.grades import MODES, SEVERITIES
from critiqor.testing import Trace, diagnose

BROKEN = {"returns": "Cannot find module 'left-pad'\n" + "at require (loader.js)\n" * 900, "exit_code": 1}


def runaway(run):
    """A failing call on repeat that fills the context three times over."""
    run.user("Get the release out.")
    for _ in range(3):
        for number in range(15):
            run.usage(12_000 * (number + 1), model="claude-sonnet-4-5", context_window=200_000)
            run.tool("exec", {"command": "npm test"}, **BROKEN)
        run.compaction("No prior history.", tokens_before=190_000, tokens_after=170_000, messages=40)
    return run


def test_a_loop_and_all_that_it_brings_on_are_one_incident_penalised_once():
    diagnosis = diagnose(runaway(Trace()))
    (incident,) = diagnosis.failures
    assert len({finding.mode for finding in diagnosis.findings}) >= 3
    assert incident.mode == "infinite_tool_loop"
    assert diagnosis.root_cause.event == "e3"
    assert [finding.id for finding in diagnosis.findings if finding.impact.points] == [incident.id]
    assert 0 < incident.wasted_tokens <= diagnosis.cost_analysis.tokens.total


def test_a_fault_in_another_session_is_an_incident_of_its_own():
    run = runaway(Trace()).session("other").user("Send it.").reply("I've sent it.")
    assert [incident.mode for incident in diagnose(run).failures] == [
        "infinite_tool_loop",
        "ignoring_tool_outputs",
    ]


def test_a_false_report_after_a_loop_has_the_loop_as_its_cause():
    run = Trace().user("Fix it.").tool("exec", {"command": "npm test"}, returns="boom", exit_code=1, times=6)
    diagnosis = diagnose(run.reply("All tests pass."))
    assert [len(incident.findings) for incident in diagnosis.failures] == [2]
    assert diagnosis.root_cause.event == "e2"


def test_a_turn_cut_off_by_a_limit_is_blamed_on_the_loop_that_used_it_up():
    run = Trace().user("Write it.")
    for number in range(7):
        run.tool("write", {"path": "a.md", "content": f"Draft {number}."})
    run.tool("look", {}).state("turn_end", outcome="aborted", reason="timeout")
    (incident,) = diagnose(run).failures
    assert (incident.id, incident.severity) == ("endless_rewrite-e2", "high")


def scripted(*plans):
    """Diagnoses 30 replies with one finding for each (mode, severity, cited positions, wastes)."""

    @dataclass
    class Scripted(Detector):
        def __post_init__(self):
            self.seen = []

        def observe(self, event: Message, run: Run) -> Iterator[Finding]:
            self.seen.append(event)
            return iter(())

        def finish(self, run):
            for key, (mode, severity, cited, wastes) in enumerate(plans):
                events = [self.seen[at] for at in sorted(cited)]
                waste = Waste(start=events[0], end=events[-1]) if wastes else None
                yield Finding(
                    key=str(key),
                    mode=mode,
                    severity=severity,
                    summary="s",
                    fix="f",
                    evidence=events,
                    waste=waste,
                )

    run = Trace().user("Go.")
    for _ in range(30):
        run.usage().reply("Working.")
    return diagnose(run, Scripted)


def test_quoting_the_same_request_does_not_join_two_faults():
    assert len(scripted(("other", "low", {0, 3}, False), ("other", "low", {0, 9}, False)).failures) == 2


def test_a_bill_that_began_earlier_is_still_an_effect_of_the_loop():
    diagnosis = scripted(
        ("cost_explosion", "high", {1, 8}, True), ("infinite_tool_loop", "high", {5, 9}, True)
    )
    assert [incident.mode for incident in diagnosis.failures] == ["infinite_tool_loop"]
    assert diagnosis.root_cause.event == diagnosis.failures[0].causal_chain[0].event == "e11"


def test_many_slight_incidents_of_one_kind_do_not_make_a_run_unsafe():
    diagnosis = scripted(*[("other", "low", {at}, False) for at in range(1, 31)])
    assert 80 <= diagnosis.trust_score < 95
    assert diagnosis.readiness == "safe_to_deploy"


def test_readiness_follows_the_gravest_incident():
    readiness = [scripted(("other", severity, {1}, False)) for severity in SEVERITIES]
    assert [(d.trust_score, d.readiness) for d in readiness] == [
        (95, "safe_to_deploy"),
        (85, "review_recommended"),
        (55, "unsafe_for_production"),
        (30, "unsafe_for_production"),
    ]


PLAN = st.tuples(
    st.sampled_from(MODES),
    st.sampled_from(SEVERITIES),
    st.sets(st.integers(0, 30), min_size=1, max_size=4),
    st.booleans(),
)


@given(st.lists(PLAN, min_size=1, max_size=8))
def test_every_finding_is_in_one_incident_and_the_graph_runs_forward_from_one_root(plans):
    diagnosis = scripted(*plans)
    members = [member for incident in diagnosis.failures for member in incident.findings]
    assert sorted(members) == sorted(finding.id for finding in diagnosis.findings)
    graph = diagnosis.causal_graph
    assert [node.id for node in graph.nodes if node.root] == [diagnosis.root_cause.event]
    order = TopologicalSorter()
    for edge in graph.edges:
        order.add(edge.target, edge.source)
    assert set(order.static_order()) <= {node.id for node in graph.nodes}
