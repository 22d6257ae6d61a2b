"""Running evaluators over cases."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from critiqor.critic.batch import in_parallel
from critiqor.critic.cases import Case
from critiqor.critic.evaluator import Evaluator, Outcome
from critiqor.critic.hung_evaluators import Patience
from critiqor.critic.model import Model
from critiqor.critic.spend import metered
from critiqor.errors import CritiqorError
from critiqor.masking import mask
from critiqor.plugins import Plugin, describe_failure, load_plugins
from critiqor.runs.evaluations import Evaluation, store_evaluations
from critiqor.runs.store import RunStore
from critiqor.wording import did_you_mean, excerpt

EVALUATOR_GROUP = "critiqor.evaluators"
REPORT_FORMAT_VERSION = 1
LONGEST_REASON = 1000


@dataclass(frozen=True)
class Result:
    case: Case
    """Without its entries, so that many runs fit in memory."""
    outcome: Outcome
    evaluation: Evaluation


@cache
def installed_evaluators() -> tuple[Plugin[type[Evaluator]], ...]:
    return tuple(load_plugins(EVALUATOR_GROUP, _check))


def _check(candidate: Any) -> type[Evaluator]:
    if not (isinstance(candidate, type) and issubclass(candidate, Evaluator)):
        raise TypeError("the entry point must name a subclass of critiqor.critic.evaluator.Evaluator")
    return candidate


def choose(names: Sequence[str], models: Sequence[Model], patience: Patience) -> dict[str, Evaluator]:
    """The named evaluators, or else the usual ones that these models allow."""
    installed = {plugin.name: plugin for plugin in installed_evaluators()}
    usual = [
        name
        for name, plugin in installed.items()
        if plugin.target and plugin.target.by_default and plugin.target.models_needed <= len(models)
    ]
    chosen = {}
    for name in names or usual:
        if name not in installed:
            raise CritiqorError(f"No evaluator is named {excerpt(name)}. {did_you_mean(name, installed)}")
        kind = installed[name].target
        if kind is None:
            raise CritiqorError(f"The evaluator {name} is broken: {installed[name].error}")
        if kind.models_needed > len(models):
            wanted = "--model" if kind.models_needed == 1 else "--model and --second-model"
            raise CritiqorError(f"{name} needs {wanted}, such as --model ollama/llama3.2.")
        chosen[name] = patience.call(name, partial(kind, models))
    for model in models:
        model.check()
    return chosen


def evaluate(
    cases: Sequence[Callable[[], Case]],
    evaluators: Mapping[str, Evaluator],
    store: RunStore,
    concurrency: int,
    patience: Patience,
) -> list[list[Result] | Exception]:
    """Each case is loaded when its turn comes. A run's results are stored as soon as they are known."""

    def one(load: Callable[[], Case]) -> list[Result]:
        case = load()
        results = [_result(name, evaluator, case, patience) for name, evaluator in evaluators.items()]
        if case.run_id:
            store_evaluations(store.get(case.run_id), [result.evaluation for result in results])
        return results

    return in_parallel(one, cases, concurrency)


def _result(name: str, evaluator: Evaluator, case: Case, patience: Patience) -> Result:
    started = time.perf_counter()
    with metered() as spend:
        try:
            outcome = patience.call(name, partial(evaluator.evaluate, case))
            evaluation = _stored_form(name, outcome)
        except (Exception, SystemExit) as error:
            outcome = Outcome("not_judged", f"The evaluator failed: {describe_failure(error)}")
            evaluation = _stored_form(name, outcome)
    evaluation.evaluated_at, evaluation.conversation_sha256 = time.time(), case.conversation_sha256
    evaluation.duration_ms = round((time.perf_counter() - started) * 1000, 1)
    if spend.calls:
        evaluation.model = (
            ", ".join(m.name for m in evaluator.models[: max(1, evaluator.models_needed)]) or None
        )
        evaluation.tokens, evaluation.cost = spend.tokens, spend.cost
    return Result(replace(case, entries=[], retries=[]), replace(outcome, evidence=()), evaluation)


def _stored_form(name: str, outcome: Outcome) -> Evaluation:
    return Evaluation(
        evaluator=name,
        status=outcome.status,
        score=outcome.score if outcome.status in ("passed", "failed") else None,
        reason=excerpt(mask(outcome.reason)[0], LONGEST_REASON).encode("utf-8", "replace").decode(),
        evidence=list(dict.fromkeys(entry.event for entry in outcome.evidence if entry.event))[:60],
    )


def report(
    evaluated: Sequence[list[Result] | Exception], evaluators: Mapping[str, Evaluator], patience: Patience
) -> dict[str, Any]:
    """What `critiqor eval --json` prints. `problems` are the cases that could not be read or stored."""
    results = [result for found in evaluated if isinstance(found, list) for result in found]
    costs = [result.evaluation.cost for result in results if result.evaluation.tokens is not None]
    return {
        "schema_version": REPORT_FORMAT_VERSION,
        "results": [{"case": r.case.id, "topic": r.case.topic, **r.evaluation.model_dump()} for r in results],
        "summary": _summary(results, evaluators, patience),
        "tokens": sum(result.evaluation.tokens or 0 for result in results),
        "cost": None if None in costs else sum(filter(None, costs)),
        "problems": [str(found) for found in evaluated if isinstance(found, Exception)],
    }


def _summary(
    results: Sequence[Result], evaluators: Mapping[str, Evaluator], patience: Patience
) -> list[dict[str, Any]]:
    rows = []
    for name, evaluator in evaluators.items():
        own = [result for result in results if result.evaluation.evaluator == name]
        counts = Counter(result.outcome.status for result in own)
        judged = [(r.case, r.outcome) for r in own if r.outcome.status in ("passed", "failed")]
        try:
            note = patience.call(name, partial(evaluator.summarize, judged)) if judged else None
        except Exception as error:
            note = f"Its summary failed: {describe_failure(error)}"
        tally = {status: counts[status] for status in ("passed", "failed", "not_judged", "not_applicable")}
        rows.append({"evaluator": name, "counts": tally, "note": note})
    return rows
