"""Two versions of an agent over twenty cases."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from critiqor import Critiqor, EvaluationRecord, check_policy, save_evaluation
from critiqor.cli.main import cli
from critiqor.testing import Trace
from tests.support.stories import finalized, looping

NEW_RULES = ("--maximum-newly-broken", 0, "--maximum-cost-increase", 25)


def run(*args):
    return CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)


def version(path, looping_cases=(3, 7), dollars=0.1, cases=range(20), seed=0):
    """Saved in an order of its own, but for the last, with costs that vary a little."""
    chance = random.Random(seed)
    for case in [*chance.sample(cases[:-1], len(cases) - 1), cases[-1]]:
        times = 9 if case in looping_cases else 1
        calls = [{"tool": "weather", "args": {"city": f"town {case}"}}] * times
        outputs = [{"tool": "weather", "output": "light rain"}] * times
        cost = dollars and dollars * chance.uniform(0.8, 1.2)
        trace = [{"event": "llm_call", "model": "homemade", "usage": {"input_tokens": 900}, "cost": cost}]
        result = Critiqor().evaluate(f"Weather in town {case}?", "Light rain.", calls, outputs, trace)
        save_evaluation(result, path, case=f"town-{case}")
    return path


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return version(tmp_path_factory.mktemp("versions") / "old.jsonl")


def test_cases_that_break_fail_the_gate_although_the_last_is_fine_and_others_were_mended(old):
    new = version("new.jsonl", looping_cases=(3, 5, 9, 11, 12), seed=1)
    released = run("check", new, "--baseline", old)
    assert (released.exit_code, "Not checked: 19 older evaluations" in released.stderr) == (0, True)
    gated = run("check", new, "--baseline", old, *NEW_RULES, "--markdown", "summary.md")
    assert gated.exit_code == 1
    assert "FAIL default: Of 20 cases, 4 broke and 1 was mended" in gated.stdout
    assert "Broke\\: town-11" in Path("summary.md").read_text()
    assert (
        run(
            "check", new, "--baseline", old, "--maximum-newly-broken", 4, "--maximum-regression", 20
        ).exit_code
        == 0
    )


def test_compare_says_when_it_looks_at_one_case_and_with_all_lists_what_changed(old):
    new = version("new.jsonl", looping_cases=(3, 5, 9, 11, 12), seed=1)
    released = run("compare", old, new)
    assert "Trust is unchanged at 100" in released.stdout
    assert "38 older evaluations" in released.stderr
    found = json.loads(run("compare", old, new, "--all", "--json").stdout)
    assert {case["case"] for case in found["broke"]} == {"town-5", "town-9", "town-11", "town-12"}
    assert [case["case"] for case in found["mended"]] == ["town-7"]
    assert (found["broken"]["before"], found["broken"]["after"]) == (0.1, 0.25)
    low, high = found["trust"]["interval"]
    assert low < found["trust"]["after"] - found["trust"]["before"] < min(high, 0)
    assert "Mended: town-7" in run("compare", old, new, "--all").stdout


def test_nine_times_the_cost_fails_and_the_same_version_again_passes(old):
    dear = run("check", version("dear.jsonl", dollars=0.9), "--baseline", old, *NEW_RULES)
    assert (dear.exit_code, "(+800%)" in dear.stdout) == (1, True)
    assert run("check", "dear.jsonl", "--baseline", old, "--all").exit_code == 0
    Path("policy.yaml").write_text("maximum_newly_broken: 0\nmaximum_cost_increase: 25%\n")
    assert (
        run("check", version("same.jsonl", seed=2), "--baseline", old, "--policy", "policy.yaml").exit_code
        == 0
    )


def test_a_version_that_skipped_cases_or_has_no_cost_does_not_pass(old):
    half = run("check", version("half.jsonl", cases=range(19)), "--baseline", old, *NEW_RULES)
    assert (half.exit_code, "1 case that did not run: town-19" in half.stderr) == (2, True)
    unpriced = run("check", version("free.jsonl", dollars=None), "--baseline", old, *NEW_RULES)
    assert (unpriced.exit_code, "has no cost" in unpriced.stderr) == (2, True)


def saved(path, *scores, named=True):
    for number, score in enumerate(scores):
        save_evaluation(
            EvaluationRecord(trust_score=score), path, run_id=f"case-{number % 2}" if named else None
        )
    return path


@pytest.mark.parametrize(
    ("scores", "code"), [((90, 90, 90, 90, 40, 90), 1), ((40, 90, 40, 90, 90, 90), 1), ((40, *[90] * 5), 0)]
)
def test_a_repeated_case_is_broken_if_its_latest_run_or_most_of_them_are(scores, code):
    rules = ("--maximum-newly-broken", 0, "--maximum-regression", 50)
    assert (
        run("check", saved("b.jsonl", *scores), "--baseline", saved("a.jsonl", 90, 90), *rules).exit_code
        == code
    )


def test_a_case_is_the_same_however_its_accents_are_encoded():
    for path, name in (("a.jsonl", "Z\u00fcrich"), ("b.jsonl", "Zu\u0308rich")):
        for case in (name, "Oslo"):
            save_evaluation(EvaluationRecord(trust_score=90), path, case=case)
    assert json.loads(run("compare", "a.jsonl", "b.jsonl", "--all", "--json").stdout)["cases"] == 2


def test_a_cost_that_is_no_number_is_unknown():
    save_evaluation(EvaluationRecord(trust_score=90, cost=1), "a.jsonl")
    Path("b.jsonl").write_text('{"trust_score": 90, "cost": NaN}')
    assert run("check", "b.jsonl", "--baseline", "a.jsonl", "--maximum-cost-increase", 25).exit_code == 2


def test_records_that_name_no_case_are_not_paired_by_guesswork():
    files = [saved(name, 90, 90, named=False) for name in ("a.jsonl", "b.jsonl")]
    outcome = run("check", files[1], "--baseline", files[0], "--maximum-newly-broken", 0)
    assert (outcome.exit_code, "no case in common" in outcome.stderr) == (2, True)


def test_stored_runs_are_paired_by_their_whole_request(store, tmp_path):
    def attempt(case, loops):
        story = Trace().user(f"{'Read the instructions with care. ' * 5}Then do task {case}.")
        return looping(12, story) if loops else story.tool("read", returns="milk").reply("It says: milk.")

    later = type(store)(tmp_path / "later")
    for case in "abc":
        finalized(store, attempt(case, loops=False))
    for case in "cab":
        finalized(later, attempt(case, loops=case == "a"))
    [broke] = json.loads(run("compare", store.root, later.root, "--all", "--json").stdout)["broke"]
    assert (broke["before"], broke["after"]) == ("run_001", "run_002")


@pytest.mark.parametrize(
    ("policy", "said"),
    [
        ({"maximum_newly_broken": 0}, "needs a baseline"),
        ({"maximum_newly_broken": -1}, "greater than or equal to 0"),
        ({"maximum_cost_increase": 0.2}, "write 20 and not 0.2"),
        ({"maximum_cost_increase": None}, "give a number"),
        ({"required_outcome": None}, "name at least one outcome"),
        ({"required_outcome": "done"}, "'verified', 'answered'"),
    ],
)
def test_a_rule_that_cannot_be_applied_says_why(policy, said):
    outcome = check_policy(EvaluationRecord(trust_score=90), policy)
    assert (outcome.verdict, said in outcome.reasons[0]) == ("cannot_tell", True)
