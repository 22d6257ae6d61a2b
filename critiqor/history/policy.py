"""A deployment policy, from a dict or a file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from critiqor.diagnosis import OutcomeState
from critiqor.files import read_text
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.vocabulary import as_key, keyed
from critiqor.wording import did_you_mean, excerpt

SIZE_LIMIT = 2**20
BASELINE_RULES = ("maximum_regression", "maximum_newly_broken", "maximum_cost_increase")


def _not_a_flag(value: Any) -> Any:
    if value is None or isinstance(value, bool):  # a key left blank must not switch its rule off
        raise ValueError("give a number")
    return value


def _not_a_share(value: float) -> float:
    if 0 < value < 1:  # meant as a share of 1, it would pass nearly everything
        raise ValueError(f"scores run from 0 to 100, so write {value * 100:g} and not {value:g}")
    return value


def _percent(value: Any) -> Any:
    return value.strip().removesuffix("%") if isinstance(value, str) else _not_a_flag(value)


def _not_a_factor(value: float) -> float:
    if 0 < value < 1:
        raise ValueError(f"it is a percentage, so write {value * 100:g} and not {value:g}")
    return value


def _states(names: Any) -> Any:
    """One, a list, or several with commas between them."""
    listed = [names] if isinstance(names, str) else names
    if not (listed and isinstance(listed, list | tuple)):
        raise ValueError("name at least one outcome, such as verified")
    return [as_key(state) for name in listed for state in str(name).split(",")]


Count = Annotated[Annotated[int, Field(ge=0)] | None, BeforeValidator(_not_a_flag)]
Percent = Annotated[
    Annotated[float, Field(ge=0, allow_inf_nan=False), AfterValidator(_not_a_factor)] | None,
    BeforeValidator(_percent),
]
States = Annotated[tuple[OutcomeState, ...], BeforeValidator(_states)]
Limit = Annotated[Annotated[float, Field(ge=0, le=100)] | None, BeforeValidator(_not_a_flag)]
Score = Annotated[Limit, AfterValidator(_not_a_share)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
]


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    minimum_trust_score: Score = None
    maximum_hallucination_risk: Score = None
    minimum_tool_reliability: Score = None
    minimum_evaluation_confidence: Score = None
    block_high_severity_failures: bool = False
    required_evaluations: Names = ()
    required_outcome: States = ()
    allowed_unreadable_lines: Count = None
    maximum_regression: Limit = None
    maximum_newly_broken: Count = None
    maximum_cost_increase: Percent = None

    @property
    def compares_cases(self) -> bool:
        return self.maximum_newly_broken is not None or self.maximum_cost_increase is not None


def parse_policy(fields: object) -> Policy:
    if not isinstance(fields, Mapping):
        raise InvalidInput("A policy must map keys to values, such as `minimum_trust_score: 80`.")
    try:
        return Policy.model_validate(keyed(fields))
    except ValidationError as error:
        raise InvalidInput(" ".join(_mistake(problem) for problem in error.errors()[:10])) from error


def read_policy(path: Path) -> Policy:
    """From JSON or YAML."""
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
