"""The way from a trace to a failure, as a graph and in plain steps."""

import threading
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from critiqor.analysis.engine import diagnose_events
from critiqor.diagnosis import Diagnosis
from critiqor.events import (
    ErrorEvent,
    Event,
    Message,
    RetryEvent,
    StateTransition,
    ToolCallEvent,
    ToolOutputEvent,
)
from critiqor.sdk.arguments import gather
from critiqor.sdk.assembly import assemble
from critiqor.sdk.causes import cause_type
from critiqor.sdk.config import settings_in
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.values import JsonReady, as_text, first_of
from critiqor.sdk.vocabulary import as_key
from critiqor.wording import counted, excerpt

GRAPHS_REMEMBERED = 1000
STEPS_SHOWN = 20

_ROUTINE_STATES = ("turn_start", "turn_end", "model_start", "tick")


@dataclass(frozen=True)
class Node:
    id: str
    kind: str
    label: str


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    relation: Literal["causes", "precedes"]
    """`causes` where a finding shows the link; `precedes` where only the order is known."""


@dataclass(frozen=True)
class FailureGraph(JsonReady):
    run_id: str
    failure_event: str
    nodes: list[Node]
    edges: list[Edge]


_graphs: dict[str, FailureGraph] = {}
_lock = threading.Lock()


def build_causal_graph(
    trace: Iterable[Mapping[str, Any]] | None = None, failure_event: Any = None, run_id: str | None = None
) -> FailureGraph:
    """`failure_event` is a cause, or names a cause, mode or detector. Without it, the gravest finding."""
    events = assemble(gather("", "", None, None, trace, None, None))
    diagnosis = diagnose_events(events, settings=settings_in())
    failure = as_text(first_of(failure_event, "type", "event", "name") or failure_event)
    relation: Literal["causes", "precedes"] = "causes"
    if not (nodes := _found_chain(diagnosis, failure)):
        label = _in_words(failure) if failure else "No failure was found"
        nodes, relation = [*_steps(events), Node("failure", failure or "none", label)], "precedes"
    edges = [Edge(a.id, b.id, relation) for a, b in pairwise(nodes)]
    graph = FailureGraph(run_id or str(uuid.uuid4()), nodes[-1].kind, nodes, edges)
    with _lock:
        _graphs.pop(graph.run_id, None)
        _graphs[graph.run_id] = graph
        if len(_graphs) > GRAPHS_REMEMBERED:
            del _graphs[next(iter(_graphs))]
    return graph


def explain_failure_chain(run_id: str) -> str:
    if graph := _graphs.get(run_id):
        return " -> ".join(node.label.rstrip(".") for node in graph.nodes)
    raise InvalidInput(
        f"No causal graph is remembered for {excerpt(str(run_id), 40)}. This process keeps its latest "
        f"{GRAPHS_REMEMBERED:,}; call build_causal_graph(trace=..., run_id=...) first."
    )


def _found_chain(diagnosis: Diagnosis, failure: str) -> list[Node]:
    for finding in diagnosis.findings:
        if finding.incident and as_key(failure) in ("", cause_type(finding), finding.mode, finding.detector):
            links = {link.event: Node(link.event, "event", link.text) for link in finding.causal_chain}
            kind = as_key(failure) or cause_type(finding)
            return [*links.values(), Node("failure", kind, f"{_in_words(kind)}: {finding.summary}")]
    return []


def _steps(events: Sequence[Event]) -> list[Node]:
    nodes = [Node(event.id, _kind(event), label) for event in events if (label := _label(event))]
    if (hidden := len(nodes) - STEPS_SHOWN) > 1:
        half = STEPS_SHOWN // 2
        nodes[half:-half] = [Node("more", "omitted", counted(hidden, "more step"))]
    return nodes


def _kind(event: Event) -> str:
    return event.state if isinstance(event, StateTransition) else event.type


def _label(event: Event) -> str | None:
    match event:
        case ToolCallEvent():
            return f"The agent called {excerpt(event.tool) or 'a tool'}"
        case ToolOutputEvent():
            verb = "failed" if event.status == "error" else "returned"
            return f"{excerpt(event.tool) or 'The tool'} {verb}: {excerpt(event.text, 60) or 'nothing'}"
        case Message(role="assistant"):
            return f"The agent said: {excerpt(event.text, 60)}"
        case ErrorEvent():
            return f"An error occurred: {excerpt(event.message, 60)}".removesuffix(": ")
        case RetryEvent():
            return "The request was retried"
        case StateTransition() if event.state not in _ROUTINE_STATES:
            return _in_words(event.state)
    return None


def _in_words(name: str) -> str:
    return excerpt(name.replace("_", " ")).capitalize()
