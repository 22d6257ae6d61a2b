"""What the gate says, and what it refuses to pass."""

import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from critiqor import Critiqor, EvaluationRecord, check_policy, save_evaluation
from critiqor.analysis import engine
from critiqor.cli.main import cli
from critiqor.detector import Detector, Message
from critiqor.plugins import Plugin
from critiqor.runs.evaluations import Evaluation, evaluations_path, store_evaluations
from critiqor.testing import Trace, diagnose
from tests.history.evaluations import evaluated
from tests.importing.logs import ClaudeLines, write_lines
from tests.support.stories import finalized, healthy, looping

STORED = Path(__file__).parent.parent / "promises" / "stored" / "0.2.0"


def run(*args):
    return CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)


def test_an_evaluation_does_not_vouch_for_what_the_session_did_afterwards(tmp_path):
    def imported():
        run("diagnose", write_lines(tmp_path / "s1.jsonl", session.lines))
        return run("check", "run_001", "--require-evaluation", "routing")

    def evaluate():
        assert run("eval", "run_001", "--evaluator", "routing", "--expect-agents", "none").exit_code == 0

    session = ClaudeLines().user("List the files").tool("Bash", {"command": "ls"}, "a.txt").says("a.txt")
    imported()
    evaluate()
    assert imported().exit_code == 0
    session.user("And now?").says("Still a.txt")
    grown = imported()
    assert (grown.exit_code, "critiqor eval run_001" in grown.stderr) == (2, True)
    evaluate()
    assert imported().exit_code == 0


def test_one_stored_without_a_hash_is_stale_if_the_evidence_is_newer(store):
    folder = finalized(store, healthy())
    store_evaluations(folder, [Evaluation(evaluator="routing", status="passed")])
    assert run("check", "--require-evaluation", "routing").exit_code == 0
    os.utime(evaluations_path(folder), (1e9, 1e9))
    assert run("check", "--require-evaluation", "routing").exit_code == 2


class Crashes(Detector):
    def observe(self, message: Message, run):
        raise KeyError(message.text)


def test_an_evaluation_with_a_crashed_detector_passes_in_no_form(monkeypatch):
    monkeypatch.setattr(engine, "installed_detectors", lambda: [Plugin("crashes", "test", Crashes)])
    result = evaluated()
    save_evaluation(result, "record.jsonl")
    Path("result.json").write_text(json.dumps(result.to_dict()))
    for path in ("record.jsonl", "result.json"):
        outcome = run("check", "--evaluations", path)
        assert (outcome.exit_code, "detector crashes" in outcome.stderr) == (2, True)
    assert check_policy(result, {"minimum_trust_score": 80}).verdict == "cannot_tell"


def test_nor_does_a_run_that_was_still_going_or_lost_events():
    rule = {"block_high_severity_failures": True}
    assert check_policy(diagnose(healthy()), rule).passed
    assert not check_policy(diagnose(healthy()).model_copy(update={"final": False}), rule).passed
    assert not check_policy(
        Critiqor().evaluate("Hi", "Hello.", trace=[{"event": "capture_gap"}]), rule
    ).passed


def test_nor_does_a_run_with_an_unreadable_line_unless_that_is_allowed(store):
    finalized(store, healthy())
    session = ClaudeLines().user("Read them")
    for number in range(8):
        session.tool("Read", {"file_path": f"{number}.py"}, "Text")
    log = write_lines(Path("s1.jsonl"), session.says("Read.").lines)
    log.write_text(log.read_text().replace('"Text"', '"Te', 1))
    Path("printed.json").write_text(run("diagnose", "--json", log).stdout)
    save_evaluation(store.latest().diagnosis(), "record.jsonl")
    for names in (["run_002"], ["printed.json"], ["record.jsonl"], ["run_001", "--baseline", "run_002"]):
        refused = run("check", *names)
        assert (refused.exit_code, "1 line of run_002 could not be read" in refused.stderr) == (2, True)
        assert run("check", *names, "--allowed-unreadable-lines", 1).exit_code == 0
    assert "minimum of 80" in run("check", "--allowed-unreadable-lines", 1).stdout
    assert "1 line of run_002 could not be read" in run("compare", "--all", "run_002", "run_002").stderr


def test_a_failed_check_names_every_reason(store):
    story = looping(12).user("Try the other one.")
    finalized(store, story.tool("fetch", {"url": "/other"}, returns="Error: 404", status="error", times=12))
    severe = [found.summary for found in store.latest().diagnosis().findings if found.severity == "high"]
    blocked = run("check", "--block-high-severity-failures").stdout
    assert len(severe) > 1
    assert all(summary in blocked for summary in severe)
    low = run("check", "--minimum-trust-score", 80).stdout
    assert " points off for redundant_tool_calls (high)" in low
    assert "- -" not in low
    assert "scaled down to 60%. The evidence holds no answer." in low


def test_the_reports_can_leave_content_out(store):
    folder = finalized(store, looping())
    store_evaluations(folder, [Evaluation(evaluator="routing", status="failed", reason="plan.txt was wrong")])
    finalized(store, Trace().user("Hi").reply("Hi").state("capture_gap", reason="plan.txt was too large"))
    rules = (
        "--all",
        "--minimum-trust-score",
        80,
        "--block-high-severity-failures",
        "--require-evaluation",
        "routing",
    )

    def reported(*flags):
        Path("summary.md").unlink(missing_ok=True)
        outcome = run("check", *rules, "--junit", "junit.xml", "--markdown", "summary.md", *flags)
        assert outcome.exit_code == 1
        return [outcome.output, Path("junit.xml").read_text(), Path("summary.md").read_text()]

    assert all("plan.txt" in text for text in reported())
    assert all("plan.txt" not in text and "redundant" in text for text in reported("--no-content"))


@pytest.mark.parametrize(
    ("state", "code"), [("verified", 0), ("answered", 0), ("unverified", 1), ("failed", 1), ("unknown", 2)]
)
def test_an_outcome_can_be_required(state, code):
    save_evaluation(EvaluationRecord(trust_score=100, outcome=state), "e.jsonl")
    Path("policy.yaml").write_text("required_outcome: [Verified, answered]")
    assert run("check", "e.jsonl", "--policy", "policy.yaml").exit_code == code
    assert run("check", "e.jsonl", "--require-outcome", "verified,answered").exit_code == code


def test_the_outcome_is_that_of_the_run(store):
    finalized(store, healthy())
    assert [run("check", "--require-outcome", state).exit_code for state in ("answered", "verified")] == [
        0,
        1,
    ]


def test_a_run_stored_without_an_outcome_does_not_pass_until_it_has_one(store):
    shutil.copytree(STORED / "runs", store.root)
    before = run("check", "run_001", "--require-outcome", "verified")
    assert (before.exit_code, "critiqor finalize" in before.stderr) == (2, True)
    run("finalize", "run_001", "--no-dashboard")
    state = store.get("run_001").diagnosis().outcome.state
    assert run("check", "run_001", "--require-outcome", state).exit_code == 0
