import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from click.testing import CliRunner

from critiqor import (
    Critiqor,
    EvaluationRecord,
    certify_run,
    check_policy,
    compare_runs,
    generate_insights,
    load_evaluations,
    monitor,
    prepare_benchmark_contribution,
    save_evaluation,
)
from critiqor.cli.main import cli
from critiqor.runs.evaluations import Evaluation, store_evaluations
from tests.history.evaluations import evaluated, scored
from tests.support.program import critiqor

POLICY = {
    "minimum_trust_score": 80,
    "maximum_hallucination_risk": 20,
    "minimum_tool_reliability": 80,
    "block_high_severity_failures": True,
}


def check(*args):
    return CliRunner().invoke(cli, ["check", *map(str, args)], catch_exceptions=False)


def saved(path, *evaluations, **options):
    for evaluation in evaluations:
        save_evaluation(evaluation, path, **options)
    return path


def recorded(calls):
    with monitor("Weather in Oslo?", live=True) as recorder:
        for _ in range(calls):
            recorder.wrap_tool("weather", lambda city: "light rain")("Oslo")
        recorder.finish("Light rain." if calls else None)
    return recorder.run_id


def test_a_policy_passes_or_gives_its_reasons():
    assert check_policy(evaluated(), POLICY).passed
    failed = check_policy(evaluated(9).to_record(), POLICY)
    assert not failed
    assert failed.reasons[0] == "The trust score of 55 is below the minimum of 80."
    assert "high-severity failure, redundant_tool_calls" in failed.reasons[1]
    risky = {"trust_score": 90, "scores": {"hallucination": 79, "tool_use": 80}, "failure_causes": []}
    assert check_policy(risky, POLICY).reasons == ["The hallucination risk of 21 is above the maximum of 20."]


@pytest.mark.parametrize(
    ("evaluation", "policy", "reason"),
    [
        ({"trust_score": 90}, {"minimum_trust_scor": 80}, "Did you mean minimum_trust_score"),
        ({"trust_score": 90}, {}, "no rule"),
        ({"trust_score": 90}, {"minimum_trust_score": None}, "give a number"),
        ({"trust_score": 90}, {"minimum_trust_score": float("nan")}, "minimum_trust_score"),
        ({"trust_score": 90}, {"minimum_tool_reliability": 10}, "no tool reliability"),
        ({"trust_score": float("nan")}, POLICY, "no trust_score"),
        ({"trust_score": 90}, {"block_high_severity_failures": True}, "no failure_causes"),
        (EvaluationRecord(trust_score=90), {"block_high_severity_failures": True}, "no failure_causes"),
        ({"answer": "Yes."}, POLICY, "no trust_score"),
        (None, POLICY, "not an evaluation"),
    ],
)
def test_what_is_unknown_never_passes(evaluation, policy, reason):
    result = check_policy(evaluation, policy)
    assert (result.passed, result.verdict) == (False, "cannot_tell")
    assert reason in result.reasons[0]


def test_causes_that_are_not_listed_are_not_taken_for_none():
    high = {"trust_score": 99, "evaluation_confidence": 99, "evidence_level": "fully_instrumented"}
    (unlisted,) = load_evaluations(saved("unlisted.jsonl", high))
    assert check("unlisted.jsonl").exit_code == 2
    assert certify_run(unlisted, 99).certification_level == "none"
    assert certify_run(high | {"failure_causes": []}, 99).certification_level == "platinum"
    assert compare_runs(evaluated(9), unlisted).resolved_causes == []
    assert "No failure cause" not in generate_insights([unlisted]).summary
    assert prepare_benchmark_contribution(unlisted).failure_counts is None


def test_a_diagnosis_is_checked_by_its_findings():
    looping, healthy = evaluated(9).diagnosis, evaluated().diagnosis
    policy = {"block_high_severity_failures": True}
    assert [check_policy(form, policy).verdict for form in (looping, healthy)] == ["fail", "pass"]
    Path("diagnoses.jsonl").write_text(looping.model_dump_json())
    assert check("diagnoses.jsonl", "--block-high-severity-failures").exit_code == 1


def test_a_placeholder_is_not_a_score():
    bare = Critiqor().evaluate("Weather?", "Rain.")
    for form in (bare, bare.to_dict(), bare.to_record().to_dict()):
        assert check_policy(form, {"minimum_tool_reliability": 10}).verdict == "cannot_tell"


def test_the_program_exits_with_the_verdict(tmp_path):
    saved("good.jsonl", evaluated())
    saved("bad.jsonl", evaluated(9))
    names = ("good.jsonl", "bad.jsonl", "missing.jsonl")
    outcomes = [
        critiqor("check", "--evaluations", name, "--minimum-trust-score", 80, cwd=tmp_path) for name in names
    ]
    assert [outcome.returncode for outcome in outcomes] == [0, 1, 2]
    assert "missing.jsonl is not a file" in outcomes[2].stderr


def test_the_latest_of_each_agent_is_checked_unless_all_are_asked_for():
    path = saved("e.jsonl", *scored(50, 90), agent_id="a")
    assert check("--evaluations", path).exit_code == 0
    assert check("--evaluations", path, "--all").exit_code == check(path, "--last", 2).exit_code == 1
    saved(saved(path, *scored(50), agent_id="b"), *scored(90), agent_id="a")
    assert [check(path, *more).exit_code for more in ([], ["--agent-id", "a"], ["--agent-id", "c"])] == [
        1,
        0,
        2,
    ]


@pytest.mark.parametrize("line", ['{"trust_score": 9', '{"run_id": "r"}', "[]"])
def test_an_unreadable_latest_line_never_lets_an_older_one_pass(line):
    path = Path(saved("e.jsonl", *scored(90)))
    path.write_text(path.read_text() + line)
    assert check("--evaluations", path).exit_code == 2
    assert check("--evaluations", saved(path, *scored(90))).exit_code == 0


def test_no_data_cannot_tell():
    Path("empty.jsonl").touch()
    assert check("--evaluations", "empty.jsonl").exit_code == check().exit_code == 2


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{\n\t"minimum_trust_score": 95\n}', 1),
        ("\ufeff# Our gate\r\nMinimum-Trust-Score: 90\r\nblock_high_severity_failures: yes\r\n", 0),
        ("minimum_trust: 10", 2),
        ("minimum_trust_score: [", 2),
        ("minimum_trust_score: 800", 2),
        ("block_high_severity_failures: false", 2),
        ("", 2),
    ],
)
def test_policy_files(text, code):
    Path("policy").write_bytes(text.encode())
    assert check("--evaluations", saved("e.jsonl", *scored(90)), "--policy", "policy").exit_code == code


def test_a_flag_overrides_the_policy_file():
    Path("p.yaml").write_text("minimum_trust_score: 95")
    assert (
        check(saved("e.jsonl", *scored(90)), "--policy", "p.yaml", "--minimum-trust-score", 0).exit_code == 0
    )


@pytest.mark.parametrize(
    ("before", "now", "more", "code"),
    [
        ((95,), (91,), [], 0),
        ((95,), (91,), ["--maximum-regression", 2], 1),
        ((95, 96, 94, 95), (85, 86), [], 1),
        ((70, 100, 75, 95), (78, 76), [], 0),
        ((90, 90, 90), (100, 10), [], 1),
        ((100, 100, 50), (50,), [], 1),
        ((70, 100, 75, 95), (78, 76), ["--maximum-regression", 5], 1),
    ],
)
def test_a_regression_is_a_drop_beyond_the_baselines_noise(before, now, more, code):
    baseline, current = saved("a.jsonl", *scored(*before)), saved("b.jsonl", *scored(*now))
    assert check(current, "--all", "--baseline", baseline, *more).exit_code == code


def test_runs_are_gated_and_one_without_evidence_never_passes(store):
    healthy, looping, empty = recorded(1), recorded(9), recorded(0)
    assert [check(run).exit_code for run in (healthy, looping, empty, "run_999")] == [0, 1, 2, 2]
    assert check().exit_code == 2
    assert check(store.root / looping, "--baseline", healthy).exit_code == 1
    with monitor("Still going.", live=True):
        assert "critiqor finalize run_004" in check().output


@pytest.mark.parametrize(("status", "code"), [("passed", 0), ("failed", 1), ("not_judged", 2), (None, 2)])
def test_evaluator_results_gate_a_run(store, status, code):
    run = recorded(1)
    if status:
        store_evaluations(store.get(run), [Evaluation(evaluator="faithfulness", status=status)])
    assert check(run, "--require-evaluation", "faithfulness").exit_code == code


def test_reports_keep_agent_text_as_text():
    path = saved("e.jsonl", evaluated(9, tool="<b>|[x](y)\x1b[2J"), agent_id="a\n::error::no")
    outcome = check(path, "--junit", "out/junit.xml", "--markdown", "summary.md")
    suite = ElementTree.parse("out/junit.xml").getroot()[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert r"\<b\>\|\[x\](y)" in Path("summary.md").read_text()
    assert "\x1b" not in outcome.output
    assert "\n::" not in outcome.output
    assert json.loads(check(path, "--json").stdout)["verdict"] == "fail"
    check("missing.jsonl", "--junit", "out/junit.xml")
    assert ElementTree.parse("out/junit.xml").getroot()[0].get("errors") == "1"


def test_compare_takes_runs_and_files(store, tmp_path):
    healthy, looping = recorded(1), recorded(9)
    assert "Trust declined by 45 points" in critiqor("compare", healthy, looping, cwd=tmp_path).stdout
    compared = critiqor("compare", looping, saved("e.jsonl", evaluated()), "--json", cwd=tmp_path)
    assert json.loads(compared.stdout)["resolved_causes"] == ["redundant_tool_calls"]
    assert critiqor("compare", healthy, "run_999", cwd=tmp_path).returncode == 2


def test_the_documented_github_job_runs():
    page = (Path(__file__).parents[2] / "docs/ci-gate.md").read_text()
    steps = yaml.safe_load(page.split("```yaml")[1].split("```")[0])["jobs"]["reliability"]["steps"]
    (command,) = (step["run"] for step in steps if step.get("run", "").startswith("critiqor check"))
    saved("baseline.jsonl", evaluated())
    saved("critiqor_evaluations.jsonl", evaluated(9), evaluated())
    assert check(*shlex.split(command.replace("$GITHUB_STEP_SUMMARY", "summary.md"))[2:]).exit_code == 1
    assert "Critiqor check: FAIL" in Path("summary.md").read_text()


def test_an_evaluation_is_not_its_own_baseline_and_an_empty_baseline_is_an_error():
    alone = saved("a.jsonl", *scored(90))
    assert check(alone, "--baseline", alone).exit_code == 2
    assert check(alone, "--minimum-trust-score", 10, "--baseline", "").exit_code == 2


def test_a_stored_run_with_no_calls_or_no_answer_does_not_pass():
    with monitor("Capital of France?", runs_dir="runs") as recorder:
        recorder.finish("Paris")
    with monitor("Capital of France?", runs_dir="runs") as recorder:
        recorder.wrap_tool("search", lambda: "Paris")()
    assert [check(run).exit_code for run in ("run_001", "run_002")] == [1, 1]


def test_an_agent_id_that_is_a_number_and_a_path_in_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    save_evaluation({"trust_score": 90}, "~/e.jsonl", agent_id=7)
    assert len(load_evaluations(tmp_path / "home" / "e.jsonl", agent_id=7)) == 1


def test_a_limit_written_as_a_share_of_one_never_passes():
    outcome = check_policy(evaluated(9), {"minimum_trust_score": 0.8})
    assert (outcome.verdict, "write 80 and not 0.8" in outcome.reasons[0]) == ("cannot_tell", True)
    assert check("--evaluations", saved("e.jsonl", evaluated(9)), "--minimum-trust-score", 0.8).exit_code == 2


def test_one_required_evaluation_needs_no_list():
    outcome = check_policy(evaluated(), {"required_evaluations": "routing"})
    assert [found.rule for found in outcome.checks] == ["required_evaluations: routing"]


@pytest.mark.parametrize(("calls", "exit_code"), [(1, 0), (9, 1)])
def test_a_runs_files_stand_for_it_and_its_diagnosis_can_be_copied_out(calls, exit_code):
    recorded(calls)
    Path("diagnosis.json").write_bytes(Path("runs/run_001/diagnosis.json").read_bytes())
    for name in ("diagnosis.json", "runs/run_001/diagnosis.json", "runs/run_001/session.json"):
        assert check(name).exit_code == exit_code
