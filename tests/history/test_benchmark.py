import contextlib
import hashlib
import io
import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest

import critiqor
from critiqor import CritiqorBenchmark, CritiqorError, FailureCause, certify_run
from critiqor.history.suites import SUITES, VERSION
from critiqor.history.tasks import Task
from tests.history.evaluations import evaluated

ANSWERS = {task.prompt: task.answer for suite in SUITES.values() for task in suite}
TYPES = ["coding", "research", "customer support", "General-purpose"]


def knowing(prompt):
    return f"I worked through 3 steps.\n**Answer:** {ANSWERS[prompt]}."


@pytest.mark.parametrize("agent_type", TYPES)
def test_only_right_answers_score(agent_type):
    benchmark = CritiqorBenchmark(name="Suite", agent_type=agent_type)
    agents = [lambda prompt: prompt, lambda prompt: "A thorough answer.", lambda prompt: 1 / 0, knowing]
    results = [benchmark.run(agent) for agent in agents]
    assert [(r.trust_score, r.percentile) for r in results] == [(0, 50), (0, 50), (0, 50), (100, 88)]
    assert [certify_run(result).certification_level for result in results] == ["none"] * 3 + ["silver"]
    assert json.loads(json.dumps(results[-1].to_dict()))["version"] == VERSION


def test_a_change_to_the_suites_needs_a_new_version():
    assert (VERSION, hashlib.sha256(repr(SUITES).encode()).hexdigest()[:12]) == ("v1.0", "46a3b4908abb")


def test_the_python_tasks_print_their_answers():
    tasks = [task for task in SUITES["coding"] if "Python print" in task.question]
    for task in tasks:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(task.question.partition("\n")[2], {})
        assert task.accepts(printed.getvalue())
    assert len(tasks) == 5


@pytest.mark.parametrize(
    ("task", "reply", "accepted"),
    [
        (Task("?", 20_000), "answer: 12,000 + 8,000 = 20,000 people\nAnything else?", True),
        (Task("?", 37), "Answer: -37", False),
        (Task("?", 2), "Answer: 2.5", False),
        (Task("?", "refund", ("credit",)), "Not credit, I think.\nAnswer:\nRefund", True),
        (Task("?", "refund", ("credit",)), "Answer: refund or credit", False),
    ],
)
def test_answers_are_read_as_people_write_them(task, reply, accepted):
    assert task.accepts(reply) is accepted


def test_a_right_answer_loses_points_for_its_own_loop_only():
    add = critiqor.wrap_tool("add", lambda a, b: a + b)

    def agent(prompt):
        return f"Answer: {[add(2, 2) for _ in range(9 if 'slowly' in prompt else 1)][-1]}"

    with critiqor.monitor():
        result = CritiqorBenchmark(tasks=[("Add 2 and 2 slowly.", 4), ("Add 2 and 2.", 4)]).run(agent)
    assert [task.score for task in result.tasks] == [55, 100]


def test_an_unknown_agent_type_is_named():
    with pytest.raises(CritiqorError, match="Did you mean coding"):
        CritiqorBenchmark(agent_type="codng")


SEVERE = [FailureCause("runtime_failures", "high")]


@pytest.mark.parametrize(
    ("changes", "percentile", "level"),
    [
        ({"trust_score": 95, "evaluation_confidence": 90}, 95, "platinum"),
        ({"trust_score": 94}, 100, "gold"),
        ({"evidence_level": "trace_available"}, 100, "gold"),
        ({}, 85, "gold"),
        ({"evidence_level": "response_only"}, 100, "silver"),
        ({"evaluation_confidence": 79}, 100, "silver"),
        ({"failure_causes": SEVERE}, 100, "bronze"),
        ({"trust_score": 70, "evaluation_confidence": 55}, 50, "bronze"),
        ({"deployment_recommendation": "unsafe_for_production"}, 100, "none"),
        ({}, 49, "none"),
        ({}, None, "none"),
    ],
)
def test_certification_levels(changes, percentile, level):
    certification = certify_run(replace(evaluated().to_record(), **changes), percentile=percentile)
    assert certification.certification_level == level
    assert bool(certification.reasons) is (level != "platinum")


def test_the_badge_needs_no_service_and_the_table_is_the_promised_one():
    certification = certify_run(evaluated(), percentile=90)
    assert certification.markdown_badge.startswith("![Critiqor: gold](data:image/svg+xml;base64,")
    assert "gold" in list(ElementTree.fromstring(certification.svg).itertext())
    assert [tuple(row.values())[:4] for row in critiqor.certification_criteria_table()] == [
        ("bronze", 70, 50, 55),
        ("silver", 80, 70, 70),
        ("gold", 90, 85, 80),
        ("platinum", 95, 95, 90),
    ]


def test_a_contribution_holds_numbers_and_fixed_words_only():
    contribution = critiqor.prepare_benchmark_contribution(
        evaluated(9), agent_type="coding", certification_level="none"
    )
    critiqor.save_benchmark_contribution(contribution)
    saved = json.loads(Path("critiqor_benchmark_contributions.jsonl").read_text())
    assert {value for value in saved.values() if isinstance(value, str)} == {
        "coding",
        "none",
        "fully_instrumented",
    }
    assert saved["failure_counts"] == {"redundant_tool_calls": 1}
    assert all(isinstance(score, int) for score in saved["scores"].values())


@pytest.mark.parametrize("task", [("Two and two?", ""), ("Two and two?", None), (" ", 4), (None, 4)])
def test_a_task_that_cannot_be_checked_is_refused(task):
    with pytest.raises(CritiqorError, match="task"):
        CritiqorBenchmark(tasks=[task])


@pytest.mark.parametrize(
    ("answer", "reply"), [(" Lima\r\n", "Lima"), (Decimal("0.1"), "0.1"), (True, "true")]
)
def test_an_answer_from_a_spreadsheet_or_a_database_is_checked(answer, reply):
    benchmark = CritiqorBenchmark(tasks=[("Which?", answer)])
    assert benchmark.run(lambda prompt: f"Answer: {reply}").trust_score == 100
    assert benchmark.run(lambda prompt: "Answer: 1").trust_score == 0
