"""`OpenTelemetryAdapter`: spans as evidence, read as `critiqor diagnose` reads them."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from critiqor.errors import CritiqorError
from critiqor.events import Event
from critiqor.plugins import describe_failure, load_plugins
from critiqor.reading.records import MALFORMED
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.responses import prompt_text, response_text
from critiqor.sdk.transcript import Transcript
from critiqor.sdk.values import plain

CONVERTER_GROUP = "critiqor.converters"


class OpenTelemetryAdapter:
    """Takes span dicts, OTLP JSON export requests, or the OpenTelemetry SDK's finished spans."""

    def __init__(self, spans: Any) -> None:
        """One span or many, in any order."""
        many = isinstance(spans, Iterable) and not isinstance(spans, Mapping | str)
        self._spans = [_fields(span) for span in (spans if many else [spans])]

    def to_evidence(self, *, prompt: Any = None, response: Any = None) -> EvaluationEvidence:
        """Give `prompt` and `response` if the spans do not hold them."""
        try:
            events = _converter()(self._spans)
        except MALFORMED as error:
            raise InvalidInput(
                f"A span is malformed ({describe_failure(error)}). Export it again."
            ) from error
        if not events:
            raise InvalidInput(
                "None of the spans is a model call, a tool call or an agent. They need GenAI attributes, "
                'such as {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"}.'
            )
        times = [event.time for event in events if event.time is not None]
        evidence = Transcript(events).evidence(max(times) - min(times) if times else None)
        return replace(
            evidence,
            prompt=prompt_text(prompt) or evidence.prompt,
            response=response_text(response) or evidence.response,
        )


def _fields(span: Any) -> dict[str, Any]:
    fields = json.loads(span.to_json()) if hasattr(span, "to_json") else span
    if not isinstance(fields, Mapping):
        raise InvalidInput(
            f"A {type(span).__name__} is not a span. Give a dict with its name and attributes."
        )
    return dict(plain(fields))


@cache
def _converter() -> Callable[[list[dict[str, Any]]], list[Event]]:
    for plugin in load_plugins(CONVERTER_GROUP, lambda found: found):
        if plugin.name == "spans" and plugin.target:
            return plugin.target  # type: ignore[no-any-return]
    raise CritiqorError("Critiqor's reader of spans is not installed. Install Critiqor again.")
