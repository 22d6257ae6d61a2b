"""The tools. Their docstrings are what the asking model reads."""

import time
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from critiqor.diagnosis import Diagnosis, OutcomeState
from critiqor.errors import CritiqorError
from critiqor.fleet.digest import digest_of
from critiqor.fleet.moments import moment
from critiqor.fleet.search import Name, RunFilter, current_summaries
from critiqor.fleet.spend import Spending
from critiqor.runs.store import RunStore
from critiqor.runs.summary import RunSummary
from critiqor.server.evidence.listing import Listing
from critiqor.server.evidence.rows import EventId, RowPage, RowQuery
from critiqor.server.evidence.shelf import Shelf
from critiqor.server.mcp import answers
from critiqor.server.report.subject import diagnosis_so_far
from critiqor.settings import Settings

RUNS_A_PAGE = 10
ROWS_A_PAGE = 25
ROWS_BEFORE = 8
INSTRUCTIONS = (
    "Critiqor records the user's AI agents and diagnoses their runs. Find a run with `digest` or "
    "`search_runs`, read its `diagnosis`, then check the events that it cites with `evidence` and `event`. "
    "Findings come from rules and can be wrong or missing: judge by the evidence. Times are local."
)
_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)

When = Annotated[
    str, Field(description="An age (12h, 7d), today, yesterday, or 2026-03-01 with an optional time")
]
Offset = Annotated[
    int, Field(ge=0, description="The `next_offset` of the page before, with the same conditions")
]
Answer = dict[str, Any]


class Tools:
    def __init__(self, store: RunStore, settings: Callable[[], Settings]) -> None:
        self._store = store
        self._settings = settings
        self._shelf = Shelf()

    async def digest(self, since: When | None = None, until: When | None = None) -> Answer:
        """Sums up a period: runs by outcome, those that need a look, spend, what the guard did, the three
        fixes worth most, and how often each fault recurs. It is 24 hours long unless `since` is given."""
        start, end = _period(since, until)
        spending = Spending(self._store.root, self._settings().prices, read_only=True)
        found = await anyio.to_thread.run_sync(digest_of, await self._summaries(), spending, start, end)
        return answers.digest_answer(found)

    async def search_runs(
        self,
        text: Annotated[Name, Field(description="Words in the task, job, faults or file name")] = "",
        agent: Name | None = None,
        project: Name | None = None,
        outcome: OutcomeState | None = None,
        fault: Name | None = None,
        needs_look: bool = False,
        since: When | None = None,
        until: When | None = None,
        offset: Offset = 0,
    ) -> Answer:
        """Lists the runs that meet every condition given, latest first, with counts by agent, project,
        outcome and fault."""
        start, end = _period(since, until)
        names = {"agent": agent, "project": project, "outcome": outcome, "fault": fault}
        wanted = RunFilter.model_validate(dict(names, q=text, needs_look=needs_look, since=start, until=end))
        stored = await self._summaries()
        found = sorted(filter(wanted.matches, reversed(stored)), key=lambda run: -run.last_active)
        return {
            "matching": len(found),
            "stored": len(stored),
            "runs": [answers.run_answer(run) for run in found[offset : offset + RUNS_A_PAGE]],
            "next_offset": offset + RUNS_A_PAGE if offset + RUNS_A_PAGE < len(found) else None,
            "counts": {
                facet: [f"{count.name}: {count.runs}" for count in counts[: answers.MOST_ITEMS]]
                for facet, counts in wanted.counts(stored).items()
            },
        }

    async def diagnosis(self, run_id: Name) -> Answer:
        """Gives a run's outcome, its receipt (files changed, checks run, claims weighed) and its findings,
        each with a fix and the ids of the events that show it."""
        return answers.diagnosis_answer(await self._diagnosis(run_id))

    async def evidence(
        self,
        run_id: Name,
        around: Annotated[EventId | None, Field(description="Start a few rows before this event")] = None,
        text: Annotated[Name, Field(description="Only rows that hold this text")] = "",
        finding: Annotated[Name | None, Field(description="Only the rows that this finding id cites")] = None,
        failed: Annotated[bool, Field(description="Only failed calls and errors")] = False,
        offset: Offset = 0,
    ) -> Answer:
        """Gives a page of what happened in a run, in order: messages, model calls, and tool calls with their
        results, each cut to a line. A loop is folded into its first row."""
        diagnosis = await self._diagnosis(run_id)
        query = RowQuery(q=text, finding=finding, failed=failed, offset=offset, limit=ROWS_A_PAGE)

        def read(listing: Listing) -> RowPage:
            listing.read_all(diagnosis)
            if around and (cited := listing.detail(around, diagnosis)) and cited.row.fold:
                query.unfold = cited.row.fold.id
            if around and not offset:
                place = listing.page(query.model_copy(update={"locate": around}), diagnosis).located
                if place is None:
                    raise CritiqorError(f"{around} is not among these rows. `event` gives it alone.")
                query.offset = max(0, place - ROWS_BEFORE)
            return listing.page(query, diagnosis)

        page = await self._shelf.ask(self._store.get(run_id), read)
        end = page.offset + len(page.rows)
        rows = [answers.row_answer(row) for row in page.rows]
        return {"total": page.total, "rows": rows, "next_offset": end if end < page.total else None}

    async def event(self, run_id: Name, event_id: EventId, offset: Offset = 0) -> Answer:
        """Gives one event in full, a page at a time: a message, or a tool call with its result."""
        diagnosis = await self._diagnosis(run_id)
        folder = self._store.get(run_id)
        if detail := await self._shelf.ask(folder, lambda listing: listing.detail(event_id, diagnosis)):
            return answers.event_answer(detail, offset)
        raise CritiqorError(f"{run_id} has no event {event_id}. `evidence` lists them.")

    async def _summaries(self) -> list[RunSummary]:
        return await anyio.to_thread.run_sync(current_summaries, self._store, self._settings)

    async def _diagnosis(self, run_id: str) -> Diagnosis:
        return await anyio.to_thread.run_sync(diagnosis_so_far, self._store.get(run_id), self._settings())


def mcp_server(store: RunStore, settings: Callable[[], Settings]) -> MCPServer:
    server = MCPServer(
        "critiqor", instructions=INSTRUCTIONS, version=version("critiqor"), log_level="WARNING"
    )
    tools = Tools(store, settings)
    for tool in (tools.digest, tools.search_runs, tools.diagnosis, tools.evidence, tools.event):
        description = " ".join((tool.__doc__ or "").split())
        server.add_tool(
            _served(tool), description=description, annotations=_READ_ONLY, structured_output=False
        )
    return server


def _served(tool: Callable[..., Awaitable[Answer]]) -> Callable[..., Awaitable[str]]:
    @wraps(tool)
    async def serve(**arguments: Any) -> str:
        try:
            return answers.as_data(await tool(**arguments))
        except (CritiqorError, OSError) as error:  # the SDK hides the message of any other
            raise ToolError(str(error)) from error

    return serve


def _period(since: str | None, until: str | None) -> tuple[float | None, float | None]:
    try:
        start, end = (moment(text) if text else None for text in (since, until))
    except ValueError as error:
        raise CritiqorError(str(error)) from error
    if start is not None and start >= (time.time() if end is None else end):
        raise CritiqorError(
            "`since` must come before `until`, or before now. A date is the start of that day."
        )
    return start, end
