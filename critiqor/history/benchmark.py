"""`CritiqorBenchmark`: an agent's score on a suite of tasks whose answers are checked."""

import uuid
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Integral, Real
from statistics import fmean
from typing import Any

from critiqor.analysis.standing import percentile
from critiqor.history.records import Evaluated, as_records, measured
from critiqor.history.suites import SUITES, VERSION, agent_type_named
from critiqor.history.tasks import Task
from critiqor.masking import mask
from critiqor.plugins import describe_failure
from critiqor.sdk.adapter import adapter_for
from critiqor.sdk.assessment import TRACED, recommendation
from critiqor.sdk.dimensions import PLACEHOLDER
from critiqor.sdk.errors import InvalidInput, UnsupportedAgent
from critiqor.sdk.evaluator import Critiqor
from critiqor.sdk.record import EvaluationRecord, FailureCause
from critiqor.sdk.recording import unmonitored
from critiqor.sdk.result import CritiqorResult
from critiqor.sdk.tracer import CritiqorTracer
from critiqor.sdk.vocabulary import DIMENSIONS, EvidenceLevel, strength
from critiqor.wording import excerpt

CONFIDENCE_FROM_CHECKING = 30


@dataclass(frozen=True)
class TaskOutcome:
    prompt: str
    correct: bool
    score: int
    """0 for a wrong answer; for a right one, 100 less the points of its failure causes."""
    causes: list[FailureCause]
    result: CritiqorResult | None
    """None if the agent raised."""


@dataclass(frozen=True)
class BenchmarkResult:
    name: str
    agent_type: str
    version: str
    trust_score: int
    percentile: int
    population_size: int
    """How many scores the percentile is among, this one included."""
    tasks: list[TaskOutcome] = field(repr=False)

    def to_record(self, agent_id: str = "default", run_id: str | None = None) -> EvaluationRecord:
        records = [task.result.to_record() for task in self.tasks if task.result]
        seen = {name: [s for r in records if (s := measured(r, name)) is not None] for name in DIMENSIONS}
        seen["task_completion"] = [100 * task.correct for task in self.tasks]
        causes = [cause for task in self.tasks for cause in task.causes]
        observed = fmean([record.evaluation_confidence or 0 for record in records] or [0])
        confidence = min(TRACED.confidence, round(observed) + CONFIDENCE_FROM_CHECKING)
        levels = [record.evidence_level for record in records] or [EvidenceLevel.RESPONSE_ONLY]
        return EvaluationRecord(
            run_id=run_id or str(uuid.uuid4()),
            agent_id=agent_id,
            trust_score=self.trust_score,
            scores={name: round(fmean(scores or [PLACEHOLDER])) for name, scores in seen.items()},
            failure_causes=causes,
            evidence_level=min(levels, key=strength),
            evaluation_confidence=confidence,
            deployment_recommendation=recommendation(self.trust_score, confidence, causes),
            benchmark_percentile=self.percentile,
            unmeasured=tuple(name for name, scores in seen.items() if not scores),
            gaps=tuple(dict.fromkeys(gap for record in records for gap in record.gaps)),
        )

    def to_dict(self) -> dict[str, Any]:
        record = self.to_record().to_dict()
        return {
            **{key: value for key, value in record.items() if key not in ("run_id", "agent_id", "timestamp")},
            **{key: value for key, value in vars(self).items() if key != "tasks"},
            "tasks": [{"prompt": t.prompt, "correct": t.correct, "score": t.score} for t in self.tasks],
        }


class CritiqorBenchmark:
    """The percentile is among `history` and the agents that this benchmark has run.

    `tasks`, as (question, answer) pairs, takes the place of the built-in suite.
    """

    def __init__(
        self,
        name: str = "Critiqor benchmark",
        agent_type: str = "general",
        *,
        tasks: Iterable[tuple[str, str | float]] | None = None,
        history: Iterable[Evaluated] = (),
    ) -> None:
        self.name = name
        self.agent_type = agent_type_named(agent_type)
        self.version = VERSION if tasks is None else "custom"
        self._tasks: Sequence[Task] = SUITES[self.agent_type] if tasks is None else [*map(_task, tasks)]
        if not self._tasks:
            raise InvalidInput("A benchmark needs at least one task. Leave tasks out for the built-in suite.")
        self._scores = [record.trust_score for record in as_records(history)]

    def run(self, agent: Any) -> BenchmarkResult:
        """Calls the agent, or a `Critiqor` around one, once for each task. A task that raises scores 0."""
        evaluator = agent if isinstance(agent, Critiqor) else Critiqor(agent)
        with unmonitored(), CritiqorTracer(agent) if adapter_for(agent) else nullcontext():
            outcomes = [_attempt(evaluator, task) for task in self._tasks]
        score = round(fmean(outcome.score for outcome in outcomes))
        self._scores.append(score)
        standing = percentile(score, self._scores)
        return BenchmarkResult(
            self.name, self.agent_type, self.version, score, standing, len(self._scores), outcomes
        )


def _task(pair: object) -> Task:
    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise InvalidInput("Give each task as a (question, answer) pair, so that its answer can be checked.")
    question, answer = pair
    if not (isinstance(question, str) and question.strip()):
        raise InvalidInput(f"A task's question is text, not {excerpt(repr(question), 40)}.")
    if isinstance(answer, str | bool) and str(answer).strip():
        return Task(question, str(answer).strip())
    if isinstance(answer, Real | Decimal):
        return Task(question, int(answer) if isinstance(answer, Integral) else float(answer))
    raise InvalidInput(f'The task "{excerpt(question, 40)}" has no answer to check. Give text or a number.')


def _attempt(evaluator: Critiqor, task: Task) -> TaskOutcome:
    try:
        result = evaluator.run(task.prompt)
    except UnsupportedAgent:
        raise
    except Exception as error:
        description = f"The agent raised {mask(describe_failure(error))[0]}"
        crash = FailureCause(
            "runtime_failures", "high", -100, description, "Remove the cause of the exception."
        )
        return TaskOutcome(task.prompt, False, 0, [crash], None)
    causes = result.failure_causes
    score = max(0, 100 + sum(cause.impact for cause in causes))
    if task.accepts(result.answer):
        return TaskOutcome(task.prompt, True, score, causes, result)
    description = f'The answer to "{excerpt(task.question.splitlines()[-1])}" was not {task.answer}.'
    wrong = FailureCause(
        "unsupported_claims", "medium", -score, description, "Read the reply in the task's result."
    )
    return TaskOutcome(task.prompt, False, 0, [*causes, wrong], result)
