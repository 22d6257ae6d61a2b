"""Lays the incidents out as a directed graph: events, the findings they led to, and what those wasted."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from critiqor.diagnosis import CausalGraph, GraphEdge, GraphNode, Incident, ReportedFinding


def causal_graph(incidents: Sequence[Incident], findings: Mapping[str, ReportedFinding]) -> CausalGraph:
    nodes: dict[str, GraphNode] = {}
    edges: dict[tuple[str, str], None] = {}
    for incident in incidents:
        for finding in (findings[finding_id] for finding_id in incident.findings):
            path = _path(finding, incident.id)
            for node in path:
                nodes.setdefault(node.id, node)
            edges.update(dict.fromkeys((a.id, b.id) for a, b in pairwise(path) if a.id != b.id))
            if finding.id != incident.id and (incident.causal_chain[0].event != path[0].id):
                edges[incident.causal_chain[0].event, path[0].id] = None
    if incidents:
        nodes[incidents[0].causal_chain[0].event].root = True
    return CausalGraph(nodes=list(nodes.values()), edges=[GraphEdge(source=a, target=b) for a, b in edges])


def _path(finding: ReportedFinding, incident: str) -> list[GraphNode]:
    path = [
        GraphNode(id=link.event, kind="event", label=link.text, event=link.event, incident=incident)
        for link in finding.causal_chain
    ]
    path.append(
        GraphNode(id=finding.id, kind="finding", label=finding.summary, finding=finding.id, incident=incident)
    )
    if finding.impact.tokens:
        label = finding.impact.description
        path.append(
            GraphNode(
                id=f"{finding.id}:waste", kind="waste", label=label, finding=finding.id, incident=incident
            )
        )
    return path
