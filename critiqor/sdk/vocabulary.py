"""The SDK's fixed words. Each compares equal to its plain string."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal, Self

TrustLevel = Literal["High", "Moderate", "Low"]
CauseType = Literal[
    "redundant_tool_calls",
    "ignored_tool_output",
    "runtime_failures",
    "unsupported_claims",
    "confidence_mismatch",
]
DIMENSIONS = (
    "hallucination",
    "reasoning",
    "tool_reliability",
    "consistency",
    "task_completion",
    "confidence_calibration",
    "execution_efficiency",
)


def as_key(words: str) -> str:
    """`Customer Support` and `customer-support` both give `customer_support`."""
    return "_".join(words.lower().replace("-", " ").split())


def keyed(given: object) -> dict[str, Any]:
    """A mapping with its keys spelled as ours. Anything else gives an empty one."""
    return {as_key(str(key)): value for key, value in given.items()} if isinstance(given, Mapping) else {}


class _Word(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((word for word in cls if word == as_key(str(value))), None)

    def __repr__(self) -> str:
        return repr(self.value)


class EvidenceLevel(_Word):
    RESPONSE_ONLY = "response_only"
    TRACE_AVAILABLE = "trace_available"
    FULLY_INSTRUMENTED = "fully_instrumented"


class DeploymentRecommendation(_Word):
    SAFE_TO_DEPLOY = "safe_to_deploy"
    REVIEW_RECOMMENDED = "review_recommended"
    UNSAFE_FOR_PRODUCTION = "unsafe_for_production"


def strength(level: EvidenceLevel) -> int:
    return list(EvidenceLevel).index(level)


def trust_level(score: float) -> TrustLevel:
    return "High" if score >= 75 else "Moderate" if score >= 50 else "Low"
