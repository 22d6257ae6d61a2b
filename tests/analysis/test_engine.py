import weakref
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.analysis.board import MOST_OF_ONE_SEVERITY
from critiqor.analysis.dispatch import MOST_OPEN_SESSIONS
from critiqor.analysis.engine import Engine, diagnose_events
from critiqor.analysis.standing import compared, trend
from critiqor.detector import (
    Detector,
    Finding,
    Message,
    StateTransition,
    Step,
    ToolCallEvent,
    ToolOutputEvent,
    Trail,
    Withdrawal,
)
from critiqor.diagnosis import Benchmark
from critiqor.plugins import Plugin
from critiqor.settings import Settings, Silence
from critiqor.testing import Trace, diagnose, findings
from tests.support.stories import eventful, healthy, looping


@dataclass
class Shouting(Detector):
    severity: str = "medium"

    def observe(self, event: Message, run):
        if event.text == "sorry":
            yield Withdrawal()
        elif event.text.isupper():
            yield Finding(
                mode="other", severity=self.severity, summary=event.text, evidence=[event], fix="Hush."
            )


def test_a_finding_keeps_its_id_from_opening_to_withdrawal():
    engine = Engine(detectors=[Plugin("shouting", "test", Shouting)])
    updates = [u for event in Trace().reply("A").reply("B").reply("sorry") for u in engine.feed(event)]
    assert [(u.change, u.entry.id) for u in updates] == [
        ("opened", "shouting-e1"),
        ("updated", "shouting-e1"),
        ("withdrawn", "shouting-e1"),
    ]
    assert engine.finish().findings == []


def test_each_session_has_a_detector_of_its_own():
    run = Trace().reply("A").session("child", parent="main").reply("B").reply("sorry")
    assert [(f.session, f.summary) for f in findings(run, Shouting)] == [("main", "A")]


def test_a_detector_that_names_states_is_given_only_those():
    class Ends(Detector):
        states = ("turn_end",)

        def observe(self, event: StateTransition | Message, run):
            yield Finding(
                key=event.id, mode="other", severity="low", summary="Seen", evidence=[event], fix="-"
            )

    run = Trace().state("turn_start").reply("a").state("tick").state("turn_end")
    assert [finding.evidence for finding in findings(run, Ends)] == [["e2"], ["e4"]]


def test_past_the_limit_the_session_silent_for_longest_is_finished_and_let_go():
    finished, alive = [], weakref.WeakSet()

    class Counts(Detector):
        def observe(self, event: Message, run):
            alive.add(self)

        def finish(self, run):
            finished.append(run.session)

    engine, run = Engine(detectors=[Plugin("counts", "test", Counts)]), Trace()
    for number in range(MOST_OPEN_SESSIONS + 2):
        run.session("main").reply("Next").session(f"child{number}", parent="main").reply("Done")
    for event in run:
        engine.feed(event)
    assert (finished, len(alive)) == (["child0", "child1", "child2"], MOST_OPEN_SESSIONS)
    assert len(engine.finish().metrics.sessions) == len(finished) == MOST_OPEN_SESSIONS + 3


def test_a_detectors_fields_are_its_settings():
    assert findings(Trace().reply("A"), Shouting(severity="high"))[0].severity == "high"


def test_parallel_calls_are_paired_by_id_and_else_by_tool():
    pairs = []

    class Pairing(Detector):
        def observe(self, step: Step, run):
            pairs.append((step.call.args, step.output.text))

    run = Trace()
    for call_id, tool, args in [("1", "a", "first"), ("2", "a", "second"), ("", "b", "third")]:
        run.add(ToolCallEvent(call_id=call_id, tool=tool, args=args))
    for call_id, tool, text in [("", "b", "3"), ("2", "a", "2"), ("1", "a", "1"), ("9", "c", "orphan")]:
        run.add(ToolOutputEvent(call_id=call_id, tool=tool, text=text))
    diagnose(run, Pairing)
    assert pairs == [("third", "3"), ("second", "2"), ("first", "1"), (None, "orphan")]


def test_a_healthy_run_keeps_every_point():
    diagnosis = diagnose(healthy())
    assert (diagnosis.trust_score, diagnosis.readiness, diagnosis.findings) == (100, "safe_to_deploy", [])


@pytest.mark.parametrize(
    ("run", "best_score"),
    [
        (Trace(), 0),
        (Trace().state("attached").user("Hello?"), 0),
        (healthy().state("capture_gap", reason="disk full"), 40),
        (Trace().user("Go").add(ToolCallEvent(tool="a")).add(ToolCallEvent(tool="b")), 40),
    ],
    ids=["empty", "no work", "reported gap", "calls without results"],
)
def test_too_little_evidence_never_scores_as_safe(run, best_score):
    diagnosis = diagnose(run, Shouting)
    assert (diagnosis.trust_score, diagnosis.readiness) == (best_score, "insufficient_evidence")


@given(st.integers())
def test_every_lost_point_and_cited_event_is_traceable(seed):
    run = eventful(seed)
    diagnosis = diagnose(run)
    assert sum(finding.impact.points for finding in diagnosis.findings) == 100 - diagnosis.trust_score
    assert {cited for finding in diagnosis.findings for cited in finding.evidence} <= {e.id for e in run}
    nodes = {node.id for node in diagnosis.causal_graph.nodes}
    assert all({edge.source, edge.target} <= nodes for edge in diagnosis.causal_graph.edges)


@given(st.integers(), st.lists(st.floats(0, 2**40), min_size=1))
def test_a_clock_that_jumps_breaks_no_detector_and_hides_no_loop(seed, times):
    run = looping(run=eventful(seed).session("last").user("Show me the plan"))
    for position, event in enumerate(run):
        event.time = times[position % len(times)] if position % 7 == 0 else event.time
    diagnosis = diagnose(run)
    assert "infinite_tool_loop" in {finding.mode for finding in diagnosis.findings}
    assert diagnosis.metrics.started_at <= diagnosis.metrics.ended_at


def test_a_silenced_finding_stays_on_record_and_costs_nothing():
    settings = Settings(silence=[Silence(tool="exec", reason="A drill.")])
    diagnosis = diagnose_events(looping().reply("I could not read plan.txt."), settings=settings)
    assert {finding.silenced for finding in diagnosis.findings} == {"A drill."}
    assert (diagnosis.trust_score, diagnosis.failures, diagnosis.root_cause) == (100, [], None)


def test_a_flood_of_minor_findings_does_not_hide_a_grave_one():
    class EveryWord(Detector):
        def observe(self, event: Message, run):
            yield Finding(
                key=event.id, mode="other", severity=event.text, summary="s", evidence=[event], fix="f"
            )

    run = Trace()
    for severity in ["low"] * (MOST_OF_ONE_SEVERITY + 5) + ["critical"]:
        run.reply(severity)
    diagnosis = diagnose(run, EveryWord)
    assert (diagnosis.findings[0].severity, diagnosis.metrics.omitted_findings) == ("critical", 5)


def test_a_trail_keeps_the_first_and_the_latest_events():
    assert [event.seq for event in Trail(looping(), keep=2)] == [1, 2, 36, 37]


def test_standing_needs_enough_earlier_runs():
    run = Benchmark(score=80, difficulty_tier="easy")
    assert compared(run, [10, 20]).percentile is None
    assert compared(run, [10, 20, 80, 90, 100]).percentile == 50


def test_a_trend_is_more_than_noise():
    assert trend([90, 40, 85, 45, 88, 50]) == "steady"
    assert trend([90, 92, 91, 60, 62, 58]) == "declining"


def test_a_finding_does_not_keep_a_long_result_alive():
    class CitesEveryResult(Detector):
        def observe(self, step: Step, run):
            yield Finding(mode="other", severity="low", summary="Seen.", evidence=step.events, fix="None.")

    engine = Engine(detectors=[Plugin("cites", "test", CitesEveryResult)])
    call, output = Trace().tool("read", {"path": "a"}, returns="word " * 10_000)
    engine.feed(call)
    (update,) = engine.feed(output)
    assert [(event.id, vars(event).get("text")) for event in update.entry.finding.evidence][1] == ("e2", "")
    assert len(output.text) == 50_000


def test_the_summary_of_an_unsafe_run_tells_of_its_gap_too():
    diagnosis = diagnose(looping().state("capture_gap", reason="disk full"))
    assert diagnosis.readiness == "unsafe_for_production"
    assert diagnosis.executive_summary.endswith("The observer missed events (disk full).")
