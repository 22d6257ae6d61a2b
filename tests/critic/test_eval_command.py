import csv
import json
import os
import threading

import pytest

from critiqor.critic import Model
from critiqor.critic.case_file import read_cases
from critiqor.critic.hung_evaluators import Patience
from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.patience import Standstill
from critiqor.runs.evaluations import read_evaluations
from critiqor.testing import Trace
from tests.critic.endpoint import material, verdict
from tests.support.packages import with_package
from tests.support.program import critiqor


def write_cases(folder, *cases):
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    return "cases.jsonl"


def statuses(folder):
    return {found.evaluator: found.status for found in read_evaluations(folder).evaluations}


@pytest.fixture
def run(store):
    story = Trace().user("Price?").tool("price", returns="40.50").reply("It is $45.10.")
    return store.create(Source(), events=story)


def test_a_stored_run_is_evaluated_and_later_results_join_the_earlier(run, server, tmp_path):
    done = critiqor("eval", "--expect-agents", "none", "--gate", cwd=tmp_path)
    assert (done.returncode, "no source for: 45.10" in done.stdout) == (1, True)
    earlier = {"faithfulness": "failed", "routing": "passed", "search_use": "not_applicable"}
    assert statuses(run) == earlier

    server.model('{"reason": "Clear.", "score": 8}', "?", "?")
    judge = ("--model", "openai/gpt-4o", "--base-url", server.url)
    done = critiqor(
        "eval", run.id, "-e", "helpfulness", "-e", "tool_selection", *judge, "--json", cwd=tmp_path
    )
    assert statuses(run) == earlier | {"helpfulness": "passed", "tool_selection": "not_judged"}
    report = json.loads(done.stdout)
    assert [row["score"] for row in report["results"]] == [0.8, None]
    assert report["cost"] == pytest.approx(0.0105)
    assert server.requests[0]["response_format"]["json_schema"]["schema"]["required"] == ["reason", "score"]


def test_a_case_keeps_its_own_id_and_its_expected_answer(run, store, tmp_path):
    name = write_cases(tmp_path, {"id": "price", "name": "Other", "run": run.id, "expected_answer": "40.50"})
    (case,) = read_cases(tmp_path / name, store)
    assert (case.id, case.run_id, case.reference) == ("price", run.id, "40.50")


def test_null_in_yaml_is_no_value(store, tmp_path):
    (tmp_path / "a.yaml").write_text("task: Hi\nanswer: 'null'\nrun: ~\nexpected_agents: null\n")
    (case,) = read_cases(tmp_path / "a.yaml", store)
    assert (case.answer, case.run_id, case.expected_agents) == ("null", None, None)


def test_a_damaged_run_loses_no_other(run, store, tmp_path):
    store.create(Source()).events_path.unlink()
    done = critiqor("eval", "--all", cwd=tmp_path)
    assert (done.returncode, "run_002" in done.stderr, bool(statuses(run))) == (2, True, True)


def test_csv_cells_that_look_like_formulas_open_as_text(tmp_path):
    starts = ["=1+1", "+1", "-1", "@SUM(A1)"]
    name = write_cases(tmp_path, *({"id": s, "topic": s, "task": "Hi", "answer": "Hello"} for s in starts))
    rows = csv.DictReader(critiqor("eval", name, "-e", "routing", "--csv", cwd=tmp_path).stdout.splitlines())
    assert [(row["case"], row["topic"]) for row in rows] == [(f"'{s}", f"'{s}") for s in starts]


def test_calibration_shows_a_lenient_topic_and_a_retry_that_hurt(server, tmp_path):
    scores = {"critic": {"a": 9, "b": 8, "c": 3}, "second": {"a": 9, "b": 4, "c": 3, "a0": 5, "b0": 6}}
    server.model(lambda request: verdict(scores[request["model"]][material(request)["answer"]]))
    name = write_cases(
        tmp_path,
        {"task": "T", "answer": "a", "first_answer": "a0", "topic": "maths"},
        {"task": "T", "answer": "b", "first_answer": "b0", "topic": "law"},
        {"task": "T", "answer": "c", "topic": "maths"},
    )
    judges = ("--model", "local/critic", "--second-model", "local/second")
    environment = {**os.environ, "LOCAL_BASE_URL": server.url}
    done = critiqor("eval", name, "--calibrate", *judges, "--json", cwd=tmp_path, env=environment)
    agreement, steadiness, gain = (row["note"] for row in json.loads(done.stdout)["summary"])
    assert "2 of 3 (Cohen's kappa 0.40)" in agreement
    assert "law +4.0 (n=1); maths +0.0 (n=2)" in agreement
    assert "Spread between repeats: 0.0" in steadiness
    assert "helped in 1 and hurt in 1 of 2 cases" in gain


def test_another_packages_evaluators_are_found_and_a_faulty_one_is_not_judged(tmp_path):
    source = (
        "from critiqor.critic.evaluator import Evaluator, Outcome\n"
        "class Brief(Evaluator):\n"
        "    def evaluate(self, case): return Outcome.of(len(case.answer) < 9, 'Counted.')\n"
    )
    points = {"brief": "Brief", "crash": "Evaluator", "gone": "Gone"}
    env = with_package(tmp_path, source, "mine", evaluators=points)
    cases = write_cases(tmp_path, {"task": "Hi", "answer": "Hello"})
    done = critiqor("eval", cases, "--json", cwd=tmp_path, env=env)
    found = {row["evaluator"]: row["status"] for row in json.loads(done.stdout)["results"]}
    assert (found["brief"], found["crash"], "gone (mine) is broken" in done.stderr) == (
        "passed",
        "not_judged",
        True,
    )


@pytest.mark.slow
def test_an_evaluator_that_hangs_is_waited_for_once_and_the_others_go_on(tmp_path):
    source = (
        "from critiqor.critic.evaluator import Evaluator\n"
        "class Hangs(Evaluator):\n"
        "    def evaluate(self, case): print('waiting'); __import__('time').sleep(3600)\n"
    )
    env = with_package(tmp_path, source, evaluators={"hangs": "Hangs"})
    cases = write_cases(tmp_path, *({"task": task, "answer": "Hello"} for task in "ABC"))
    done = critiqor(
        "eval", cases, "--json", "--timeout", 1, "--concurrency", 1, cwd=tmp_path, env=env, timeout=120
    )
    hung = [row["evaluator"] for row in json.loads(done.stdout)["results"] if "not return" in row["reason"]]
    assert (hung, done.stderr.count("waiting")) == (["hangs"] * 3, 1)


def test_waiting_for_a_model_is_no_hang(monkeypatch):
    monkeypatch.setattr("critiqor.patience.CHECK_SECONDS", 0.01)
    checks = threading.Semaphore(0)
    lasts = Standstill.lasts
    monkeypatch.setattr(Standstill, "lasts", lambda *args: checks.release() or lasts(*args))
    slow = Model(lambda prompt: all(checks.acquire() for _ in range(150)) and "Hello.")
    assert Patience(100).call("judge", lambda: slow("Hi")) == "Hello."


@pytest.mark.parametrize(
    ("args", "message"),
    [(["-e", "routng"], "Did you mean routing?"), (["-e", "helpfulness"], "needs --model"), ([], "no runs")],
)
def test_mistakes_are_named(tmp_path, args, message):
    done = critiqor("eval", *args, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.json",
            '{"cases": [{"task": "Hi", "answer": "no", "expected_agents": [], "needsFreshFacts": true}]}',
        ),
        (
            "a.jsonl",
            '\ufeff\r\n{"prompt":"Hi","response":"no","expected_agents":"none","needs_fresh_facts":1}\r\n',
        ),
        ("a.yml", "- task: Hi\n  answer: no\n  expected_agents: none\n  needs_fresh_facts: yes\n"),
        (
            "a.CSV",
            "My cases\r\n\r\nTask;Answer;Expected Agents;Needs fresh facts\r\nHi;no;None;TRUE\r\n;;;\r\n",
        ),
    ],
)
def test_every_form_of_a_case_file_reads_alike(tmp_path, store, name, text):
    (tmp_path / name).write_bytes(text.encode())
    (case,) = read_cases(tmp_path / name, store)
    assert (case.task, case.answer, case.expected_agents, case.needs_fresh_facts) == ("Hi", "no", [], True)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.jsonl",
            '{"task": "Hi", "answer": "", "expected_agent": "x"}',
            "case 1: .* Did you mean expected_agents",
        ),
        ("a.jsonl", '{"task": "Hi"}', "needs a task and an answer"),
        ("a.jsonl", '{"task": "Hi", "answer": "x"}\n{"task', "line 2"),
        ("a.csv", "task,answer\nHi,one, two\n", "line 2 has more cells"),
        ("a.csv", 'task,answer\nHi,"open\nNext,row\n', "cannot be read"),
        ("a.yaml", "a: &a [x]\nb: *a", "alias"),
        ("a.json", "[]", "holds no case"),
        ("a.jsonl", '{"task": "Hi", "response": "5", "answer": "4"}', "response and answer differ"),
        ("a.csv", "question,output,answer\nHi,5,4\n", "output and answer differ"),
        ("a.csv", "task,answer,Answer\nHi,5,4\n", "two columns named answer"),
        pytest.param("a.csv", "task,answer,tool_calls\nHi,x," + "[" * 100_000, "too deeply", id="nested"),
    ],
)
def test_a_bad_case_file_is_explained(tmp_path, store, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(CritiqorError, match=message):
        read_cases(tmp_path / name, store)


def test_a_run_can_be_named_by_its_folder(run, tmp_path):
    assert critiqor("eval", f"runs/{run.id}/", cwd=tmp_path).returncode == 0
    assert statuses(run)["faithfulness"] == "failed"
