"""What an evaluation rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from critiqor.sdk.values import JsonReady
from critiqor.sdk.vocabulary import EvidenceLevel


@dataclass(frozen=True)
class ToolCall:
    tool: str
    args: Any = field(default_factory=dict)
    _: KW_ONLY
    call_id: str | None = None
    timestamp: float | None = None


@dataclass(frozen=True)
class ToolOutput:
    tool: str
    output: Any = None
    _: KW_ONLY
    call_id: str | None = None
    error: str | None = None
    timestamp: float | None = None


@dataclass(frozen=True)
class RuntimeMetrics:
    latency: float | None = None
    """Seconds."""
    token_usage: Mapping[str, int] | int = field(default_factory=dict)
    retries: int = 0
    errors: Sequence[str] | int = field(default_factory=list)


@dataclass(frozen=True)
class EvaluationEvidence(JsonReady):
    """`to_dict()` gives exactly the arguments of `Critiqor.evaluate`."""

    prompt: str = ""
    response: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    tool_outputs: list[ToolOutput] = field(default_factory=list)
    trace: list[dict[str, Any]] = field(default_factory=list)
    metrics: RuntimeMetrics = field(default_factory=RuntimeMetrics)
    evidence_level: EvidenceLevel = EvidenceLevel.RESPONSE_ONLY
