"""A deployment policy, and one evaluation checked against it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from critiqor.errors import CritiqorError
from critiqor.files import read_text
from critiqor.history.records import Evaluated, as_record, measured
from critiqor.runs.evaluations import Evaluation
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.record import EvaluationRecord
from critiqor.sdk.values import plain
from critiqor.sdk.vocabulary import as_key
from critiqor.wording import did_you_mean, excerpt

SIZE_LIMIT = 2**20

Verdict = Literal["pass", "fail", "cannot_tell"]


def _not_a_flag(value: Any) -> Any:
    if value is None or isinstance(value, bool):  # a key left blank must not switch its rule off
        raise ValueError("give a number from 0 to 100")
    return value


Limit = Annotated[Annotated[float, Field(ge=0, le=100)] | None, BeforeValidator(_not_a_flag)]


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    minimum_trust_score: Limit = None
    maximum_hallucination_risk: Limit = None
    minimum_tool_reliability: Limit = None
    minimum_evaluation_confidence: Limit = None
    block_high_severity_failures: bool = False
    required_evaluations: tuple[str, ...] = ()
    maximum_regression: Limit = None


@dataclass(frozen=True)
class Check:
    subject: str
    rule: str
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class PolicyResult:
    """True only when it passed."""

    checks: list[Check]

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        return "fail" if "fail" in verdicts else "pass" if verdicts == {"pass"} else "cannot_tell"

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def reasons(self) -> list[str]:
        """Why it did not pass."""
        return [check.reason for check in self.checks if check.verdict != "pass"]

    @property
    def exit_code(self) -> int:
        return {"pass": 0, "fail": 1, "cannot_tell": 2}[self.verdict]

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "passed": self.passed, "reasons": self.reasons, **plain(self)}


def check_policy(evaluation: Evaluated, policy_dict: Mapping[str, Any]) -> PolicyResult:
    """An unknown key, an empty policy or a missing score gives `cannot_tell`, which is not a pass."""
    try:
        policy = parse_policy(policy_dict)
        if policy.maximum_regression is not None:
            raise InvalidInput("maximum_regression needs a baseline: use `critiqor check --baseline`.")
        checks = list(checks_of(as_record(evaluation), policy))
        if not checks:
            raise InvalidInput("The policy has no rule. Add one, such as minimum_trust_score.")
    except CritiqorError as error:
        checks = [Check("evaluation", "input", "cannot_tell", str(error))]
    return PolicyResult(checks)


def parse_policy(fields: object) -> Policy:
    if not isinstance(fields, Mapping):
        raise InvalidInput("A policy must map keys to values, such as `minimum_trust_score: 80`.")
    try:
        return Policy.model_validate({as_key(str(key)): value for key, value in fields.items()})
    except ValidationError as error:
        raise InvalidInput(" ".join(_mistake(problem) for problem in error.errors()[:10])) from error


def read_policy(path: Path) -> Policy:
    """From JSON or YAML."""
    import json

    import yaml

    text = read_text(path, SIZE_LIMIT)
    try:
        try:
            fields = json.loads(text)  # YAML refuses the tabs that JSON allows
        except ValueError:
            fields = yaml.safe_load(text)
        return parse_policy(fields)
    except (yaml.YAMLError, RecursionError) as error:
        raise InvalidInput(
            f"{path} is not valid JSON or YAML: {excerpt(str(error), 200)}. Correct it."
        ) from error
    except ValueError as error:
        raise InvalidInput(f"{path}: {error}") from error


def _mistake(problem: Mapping[str, Any]) -> str:
    key = excerpt(str(problem["loc"][0]), 60)
    if problem["type"] == "extra_forbidden":
        return f"Unknown policy key {key}. {did_you_mean(key, Policy.model_fields)}"
    return f"Policy key {key}: {problem['msg'].removeprefix('Value error, ')}."


def checks_of(
    record: EvaluationRecord, policy: Policy, evaluations: Sequence[Evaluation] = ()
) -> Iterator[Check]:
    subject = record.run_id if record.agent_id == "default" else f"{record.agent_id} {record.run_id}"
    hallucination = measured(record, "hallucination")
    values = {
        "minimum_trust_score": record.trust_score,
        "maximum_hallucination_risk": None if hallucination is None else 100 - hallucination,
        "minimum_tool_reliability": measured(record, "tool_reliability"),
        "minimum_evaluation_confidence": record.evaluation_confidence,
    }
    for rule, value in values.items():
        if (limit := getattr(policy, rule)) is not None:
            yield Check(subject, rule, *_against_limit(rule, value, limit))
    if policy.block_high_severity_failures:
        severe = next((cause for cause in record.failure_causes if cause.severe), None)
        reason = "There is no high-severity failure."
        if severe:
            reason = (
                f"There is a {severe.severity}-severity failure, {severe.type}. {severe.description}".strip()
            )
        yield Check(subject, "block_high_severity_failures", "fail" if severe else "pass", reason)
    by_name = {evaluation.evaluator: evaluation for evaluation in evaluations}
    for name in policy.required_evaluations:
        yield Check(subject, f"required_evaluations: {name}", *_evaluated(name, by_name.get(name)))


def _against_limit(rule: str, value: int | None, limit: float) -> tuple[Verdict, str]:
    bound, _, name = rule.replace("_", " ").partition(" ")
    if value is None:
        return (
            "cannot_tell",
            f"The evidence gives no {name}. Record the agent's tool calls and their results.",
        )
    if value >= limit if bound == "minimum" else value <= limit:
        return "pass", f"The {name} of {value} meets the {bound} of {limit:g}."
    side = "below" if bound == "minimum" else "above"
    return "fail", f"The {name} of {value} is {side} the {bound} of {limit:g}."


def _evaluated(name: str, evaluation: Evaluation | None) -> tuple[Verdict, str]:
    if evaluation is None:
        return "cannot_tell", f"There is no result of {name}. `critiqor eval RUN` stores one with a run."
    verdicts: dict[str, Verdict] = {"passed": "pass", "not_applicable": "pass", "failed": "fail"}
    reason = f"{name}: {evaluation.status.replace('_', ' ')}. {evaluation.reason}".strip()
    return verdicts.get(evaluation.status, "cannot_tell"), reason
