"""Every JSON route: what it takes, gives and does. The OpenAPI document is made from these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, SkipValidation

from critiqor.index import views
from critiqor.index.events import IndexEvent
from critiqor.index.http.limits import LARGEST_BATCH, LARGEST_PAGE
from critiqor.index.payload import DEFAULT_CATEGORY, Category, Fields, Name, RunPayload, Time
from critiqor.index.service import AgentReliabilityIndex as Index
from critiqor.index.visibility import Scope, Visibility

Limit = Annotated[int, Field(ge=1, le=LARGEST_PAGE)]
Offset = Annotated[int, Field(ge=0, le=2**53)]


class Asked(Fields):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not widen the answer


class Scoped(Asked):
    scope: Scope | None = None
    """By default, global with a key and public without one."""


class CategoryQuery(Scoped):
    category: Category = DEFAULT_CATEGORY


class LeaderboardQuery(CategoryQuery):
    benchmark_id: Name | None = None
    benchmark_version: Name | None = None
    limit: Limit = 50
    offset: Offset = 0


class Filtered(Scoped):
    owner: Name | None = None
    """The agent's tenant. Needed only when several others have an agent with that id."""
    category: Category | None = None


class FailuresQuery(Filtered):
    agent_id: Name | None = None


class AgentQuery(Filtered):
    agent_id: Name


class TrendsQuery(AgentQuery):
    since: Time | None = None
    """The time of a change. The runs before it are set against the rest."""


class CompareQuery(Scoped):
    a: Name
    b: Name
    owner_a: Name | None = None
    owner_b: Name | None = None
    category: Category | None = None


class BenchmarkQuery(Scoped):
    benchmark_id: Name
    version: Name | None = None


class RunsQuery(Asked):
    agent_id: Name | None = None
    local_run_id: Name | None = None
    limit: Limit = 50
    offset: Offset = 0


class RunQuery(Asked):
    run_id: Name


class StreamQuery(Asked):
    after: Offset = 0
    """The sequence_id of the last event that you have."""


class EventsQuery(StreamQuery):
    limit: Limit = 50


class VisibilityChange(RunQuery):
    visibility: Visibility


class Batch(Asked):
    runs: list[SkipValidation[RunPayload]] = Field(max_length=LARGEST_BATCH)
    """Each is checked by itself."""


class EventPage(views.View):
    events: list[IndexEvent]


class Health(views.View):
    status: Literal["ok"] = "ok"


Handler = Callable[[Index, Any, Any], object]
"""Takes the index, the key's tenant (None with no key), and the query or body."""


@dataclass(frozen=True)
class Operation:
    method: Literal["GET", "POST", "PUT"]
    path: str
    takes: type[Fields]
    gives: type
    needs_key: bool
    handler: Handler


OPERATIONS: list[Operation] = []


def _route(
    method: Literal["GET", "POST", "PUT"], path: str, takes: type[Fields], gives: type, *, key: bool = False
) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        OPERATIONS.append(Operation(method, path, takes, gives, key, handler))
        return handler

    return register


@_route("POST", "/v1/runs", RunPayload, views.Receipt, key=True)
def ingest_run(index: Index, tenant_id: str, sent: dict[str, Any]) -> object:
    """Store a run. It is on disk when the answer comes, and sending it again changes nothing."""
    return index.ingestion.ingest_run(sent, tenant_id=tenant_id)


@_route("POST", "/v1/batches", Batch, views.Receipts, key=True)
def ingest_batch(index: Index, tenant_id: str, batch: Batch) -> object:
    """Store many runs in one transaction. Each has its own receipt, and a refused one stops no other."""
    return views.Receipts(results=index.ingestion.ingest_batch(batch.runs, tenant_id=tenant_id))


@_route("GET", "/v1/runs", RunsQuery, views.RunPage, key=True)
def list_runs(index: Index, tenant_id: str, query: RunsQuery) -> object:
    """Your tenant's runs, in order of arrival."""
    return index.store.list_runs(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/run", RunQuery, dict, key=True)
def get_run(index: Index, tenant_id: str, query: RunQuery) -> object:
    """One of your tenant's runs, processed and as it was sent."""
    return index.store.get_run(query.run_id, tenant_id=tenant_id)


@_route("PUT", "/v1/visibility", VisibilityChange, VisibilityChange, key=True)
def set_visibility(index: Index, tenant_id: str, change: VisibilityChange) -> object:
    """Change who sees one of your tenant's runs."""
    index.ingestion.set_visibility(change.run_id, change.visibility, tenant_id=tenant_id)
    return change


@_route("GET", "/v1/leaderboard", LeaderboardQuery, views.Leaderboard)
def get_leaderboard(index: Index, tenant_id: str | None, query: LeaderboardQuery) -> object:
    """The agents of a category, best first."""
    return index.api.get_leaderboard(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/agent", AgentQuery, views.AgentDetail)
def get_agent(index: Index, tenant_id: str | None, query: AgentQuery) -> object:
    """An agent's rank, trend, failures and latest runs."""
    return index.api.get_agent(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/trends", TrendsQuery, views.Trends)
def get_trends(index: Index, tenant_id: str | None, query: TrendsQuery) -> object:
    """Whether an agent got better or worse."""
    return index.api.get_trends(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/failures", FailuresQuery, views.FailureDistribution)
def get_failures(index: Index, tenant_id: str | None, query: FailuresQuery) -> object:
    """What fails most: everywhere, in a category or for an agent."""
    return index.api.get_failures(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/compare", CompareQuery, views.Comparison)
def compare_agents(index: Index, tenant_id: str | None, query: CompareQuery) -> object:
    """Two agents side by side."""
    return index.api.compare_agents(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/benchmark", BenchmarkQuery, views.BenchmarkStatistics)
def get_benchmark(index: Index, tenant_id: str | None, query: BenchmarkQuery) -> object:
    """How scores and failures are spread on one benchmark."""
    return index.api.get_benchmark(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/ecosystem", CategoryQuery, views.Ecosystem)
def get_ecosystem(index: Index, tenant_id: str | None, query: CategoryQuery) -> object:
    """A category at a glance."""
    return index.dashboard.ecosystem_view(tenant_id=tenant_id, **dict(query))


@_route("GET", "/v1/events", EventsQuery, EventPage, key=True)
def list_events(index: Index, tenant_id: str, query: EventsQuery) -> object:
    """Your tenant's events, oldest first."""
    return EventPage(events=index.events.read(tenant_id=tenant_id, **dict(query)))


@_route("GET", "/v1/health", Asked, Health)
def get_health(index: Index, tenant_id: str | None, query: Asked) -> object:
    """Whether the server can read its database."""
    len(index.events)
    return Health()
