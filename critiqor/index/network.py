"""Leaderboards with no set-up: one index in this process's memory, behind four functions."""

import threading
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from critiqor.index.errors import NotFound, Refused
from critiqor.index.payload import DEFAULT_CATEGORY
from critiqor.index.selection import Selection
from critiqor.index.service import AgentReliabilityIndex
from critiqor.index.views import Leaderboard, Receipt

_CARRIED = (
    "trust_score",
    "evaluation_confidence",
    "evidence_level",
    "scores",
    "failure_causes",
    "causal_graph",
    "timestamp",
    "benchmark_id",
    "benchmark_spec",
    "benchmark_version",
)
_NO_BENCHMARK = {"benchmark_id": "unbenchmarked", "benchmark_spec": {"version": "v1.0"}}


@dataclass(frozen=True)
class AgentProfile:
    agent_id: str
    name: str = ""
    category: str = DEFAULT_CATEGORY

    def __post_init__(self) -> None:
        Selection.of(None, agent_id=self.agent_id or "", category=self.category or "")  # raises if unfit


@dataclass
class _Network:
    index: AgentReliabilityIndex = field(default_factory=AgentReliabilityIndex)
    profiles: dict[str, AgentProfile] = field(default_factory=dict)
    latest: float = 0

    def now(self) -> float:
        """Always later than before, so that runs submitted within one tick of the clock keep their order."""
        self.latest = max(time.time(), self.latest + 1e-5)
        return self.latest


_lock = threading.Lock()
_network: _Network | None = None


def register_agent(profile: AgentProfile) -> AgentProfile:
    """Registering an id again changes the name and category of its later runs."""
    with _lock:
        _current().profiles[profile.agent_id] = profile
    return profile


def submit_run(agent_id: str, run: object) -> Receipt:
    """Takes a result, a benchmark result, a record, or the dict of one."""
    fields = _fields(run)
    with _lock:
        network = _current()
        if not (profile := network.profiles.get(agent_id)):
            raise NotFound(
                f"No agent {agent_id} is registered. Call register_agent(AgentProfile(...)) first."
            )
        payload = {name: fields[name] for name in _CARRIED if fields.get(name) is not None}
        if not fields.get("run_id"):  # nothing tells it from another run with the same scores
            payload.setdefault("timestamp", network.now())
        return network.index.ingest_run(
            {
                **({} if "benchmark_id" in payload else _NO_BENCHMARK),
                **payload,
                "agent_id": agent_id,
                "agent_name": profile.name or None,
                "category": profile.category,
                "local_run_id": str(fields.get("run_id") or uuid.uuid4()),
            }
        )


def generate_leaderboard(category: str = DEFAULT_CATEGORY) -> Leaderboard:
    with _lock:
        return _current().index.leaderboard.rank(category, scope="tenant", limit=None)


def clear_network_state() -> None:
    """Forgets every registered agent and submitted run."""
    global _network
    with _lock:
        if _network:
            _network.index.close()
        _network = None


def _current() -> _Network:
    global _network
    _network = _network or _Network()
    return _network


def _fields(run: Any) -> Mapping[str, Any]:
    given = run.to_dict() if hasattr(run, "to_dict") else run
    if not isinstance(given, Mapping):
        raise Refused(f"Cannot submit a {type(run).__name__}. Give a result, a record or a dict of one.")
    fields = {"trust_score": given.get("confidence"), **given}
    if hasattr(run, "to_record"):
        fields["causal_graph"] = run.to_record().causal_graph
    if isinstance(critique := given.get("critique"), Mapping):
        fields["scores"] = {name: score for name, score in critique.items() if isinstance(score, int | float)}
        fields["scores"].pop("tool_use", None)  # another name for tool_reliability
        fields["unmeasured"] = critique.get("unmeasured")
    if isinstance(scores := fields.get("scores"), Mapping):  # an unmeasured score is only a placeholder
        fields["scores"] = {
            name: scores[name] for name in scores if name not in (fields.get("unmeasured") or ())
        }
    if "agent_type" in given and "version" in given:  # the result of a built-in benchmark suite
        fields.setdefault("benchmark_id", f"critiqor-{given['agent_type']}")
        fields.setdefault("benchmark_spec", {"version": given["version"]})
    return fields
