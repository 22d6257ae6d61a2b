"""The arguments of `Critiqor.evaluate`, in any of the forms that people give them, as evidence."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from critiqor.events import Amount
from critiqor.reading.usage import token_usage
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.evidence import EvaluationEvidence, RuntimeMetrics, ToolCall, ToolOutput
from critiqor.sdk.responses import prompt_text, response_text
from critiqor.sdk.trace import arguments_of, has_failed, result_of, time_of, tool_name
from critiqor.sdk.values import as_text, first_of
from critiqor.sdk.vocabulary import EvidenceLevel, keyed
from critiqor.wording import did_you_mean, excerpt

_AMOUNT: TypeAdapter[float] = TypeAdapter(Amount)
_COUNT: TypeAdapter[int] = TypeAdapter(NonNegativeInt)
_METRIC_KEYS = {
    "latency": ("latency", "latency_seconds", "latency_ms"),
    "token_usage": ("token_usage", "usage", "tokens"),
    "retries": ("retries", "retry_count"),
    "errors": ("errors", "error_count"),
}


def gather(
    prompt: Any, response: Any, tool_calls: Any, tool_outputs: Any, trace: Any, metrics: Any, level: Any
) -> EvaluationEvidence:
    evidence = EvaluationEvidence(
        prompt=prompt_text(prompt),
        response=response_text(response),
        tool_calls=[_tool_call(item, place) for place, item in _items("tool_calls", tool_calls)],
        tool_outputs=[_tool_output(item, place) for place, item in _items("tool_outputs", tool_outputs)],
        trace=[_trace_item(item, place) for place, item in _items("trace", trace)],
        metrics=_metrics(metrics),
    )
    try:
        return replace(evidence, evidence_level=EvidenceLevel(level) if level else inferred_level(evidence))
    except ValueError:
        hint = did_you_mean(str(level), EvidenceLevel)
        raise InvalidInput(f"There is no evidence level {excerpt(str(level), 40)}. {hint}") from None


def inferred_level(evidence: EvaluationEvidence) -> EvidenceLevel:
    if evidence.trace or evidence.metrics.latency is not None:
        return EvidenceLevel.FULLY_INSTRUMENTED
    if evidence.tool_calls or evidence.tool_outputs:
        return EvidenceLevel.TRACE_AVAILABLE
    return EvidenceLevel.RESPONSE_ONLY


def _items(name: str, given: Any) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping | ToolCall | ToolOutput):
        given = [given] if given else []
    if given is not None and (isinstance(given, str | bytes) or not isinstance(given, Iterable)):
        raise InvalidInput(f"{name} must be a list, not {type(given).__name__}.")
    return [(f"{name}[{position}]", keyed(item) or item) for position, item in enumerate(given or ())]


def _tool_name(item: Any, place: str) -> str:
    if name := tool_name(item):
        return name
    raise InvalidInput(f'{place} names no tool. Give a dict such as {{"tool": "search", ...}}.')


def _call_id(item: Any) -> str | None:
    return as_text(first_of(item, "call_id", "tool_call_id", "id")) or None


def _tool_call(item: Any, place: str) -> ToolCall:
    call = first_of(item, "function") or item  # as OpenAI nests it
    args = arguments_of(call)
    moment = time_of(first_of(item, "timestamp", "time"))
    return ToolCall(
        _tool_name(call, place), {} if args is None else args, call_id=_call_id(item), timestamp=moment
    )


def _tool_output(item: Any, place: str) -> ToolOutput:
    error = first_of(item, "error")
    reason = as_text(error) if error and error is not True else "error"
    paired_by_id = _call_id(item) and not tool_name(item)
    return ToolOutput(
        "" if paired_by_id else _tool_name(item, place),
        result_of(item),
        call_id=_call_id(item),
        error=reason if has_failed(item) else None,
        timestamp=time_of(first_of(item, "timestamp", "time")),
    )


def _trace_item(item: Any, place: str) -> dict[str, Any]:
    if not isinstance(item, Mapping):
        raise InvalidInput(
            f'{place} is not a dict. Give items such as {{"event": "tool_start", "tool": "search"}}.'
        )
    return dict(item)


def _metrics(given: Any) -> RuntimeMetrics:
    if not (given is None or isinstance(given, Mapping | RuntimeMetrics)):
        raise InvalidInput(f"metrics must be RuntimeMetrics or a dict, not {type(given).__name__}.")
    given = keyed(given) or given
    _refuse_misspellings(keyed(given))
    try:
        latency = first_of(given, "latency", "latency_seconds")
        if latency is None and (milliseconds := first_of(given, "latency_ms")) is not None:
            latency = _AMOUNT.validate_python(milliseconds) / 1000
        counts = {key: value for key, value in keyed(given).items() if key.endswith("_tokens")}
        usage = first_of(given, *_METRIC_KEYS["token_usage"]) or counts
        token_usage(usage, strict=True)
        return RuntimeMetrics(
            latency=None if latency is None else _AMOUNT.validate_python(latency),
            token_usage=usage,
            retries=_COUNT.validate_python(first_of(given, *_METRIC_KEYS["retries"]) or 0),
            errors=_errors(first_of(given, *_METRIC_KEYS["errors"]) or []),
        )
    except ValidationError as error:
        raise InvalidInput(
            f"metrics holds {excerpt(repr(error.errors()[0]['input']), 40)} in place of a count. "
            "Give latency in seconds, and counts for token_usage and retries."
        ) from error


def _refuse_misspellings(given: dict[str, Any]) -> None:
    """Other keys are the user's own, but misspelt retries or errors must not pass for none."""
    absent = [name for name, keys in _METRIC_KEYS.items() if given.keys().isdisjoint(keys)]
    for key in (key for key, value in given.items() if value):
        if close := get_close_matches(key, absent, n=1, cutoff=0.75):
            raise InvalidInput(f"metrics has the unknown key {excerpt(key, 40)}. Did you mean {close[0]}?")


def _errors(given: Any) -> list[str] | int:
    if isinstance(given, str) and given.strip().isdecimal():
        return _COUNT.validate_python(given) or []
    if isinstance(given, str | Mapping | BaseException):
        return [as_text(given)]
    if isinstance(given, Iterable):
        return [as_text(error) for error in given if error is not None]
    return _COUNT.validate_python(given)
