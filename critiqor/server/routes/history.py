"""All the runs: the digest, Run History, and the patterns across them."""

from typing import Self

import anyio
from pydantic import model_validator
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.diagnosis import Part
from critiqor.fleet.digest import digest_of
from critiqor.fleet.patterns import Pattern, patterns_in
from critiqor.fleet.search import Moment
from critiqor.fleet.spend import Spending
from critiqor.runs.summary import RunSummary
from critiqor.server.exchange import answer, query_of, supervisor_of
from critiqor.server.history import HistoryQuery, history_page
from critiqor.server.summaries import Summaries


class Period(Part):
    since: Moment
    until: Moment | None = None

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.until is not None and self.until <= self.since:
            raise ValueError("the period must start before it ends")
        return self


class PatternList(Part):
    patterns: list[Pattern]


async def digest(request: Request) -> Response:
    supervisor, period = supervisor_of(request), query_of(request, Period)
    supervisor.take_up_edits()
    spending = Spending(supervisor.store.root, supervisor.settings.prices)
    summaries = await _summaries(request)
    return answer(await anyio.to_thread.run_sync(digest_of, summaries, spending, period.since, period.until))


async def runs(request: Request) -> Response:
    query = query_of(request, HistoryQuery)
    return answer(await anyio.to_thread.run_sync(history_page, await _summaries(request), query))


async def patterns(request: Request) -> Response:
    finalized = [run for run in await _summaries(request) if run.status == "finalized"]
    return answer(PatternList(patterns=await anyio.to_thread.run_sync(patterns_in, finalized)))


async def _summaries(request: Request) -> list[RunSummary]:
    summaries: Summaries = request.app.state.summaries
    return await summaries.all()


ROUTES = [Route("/digest", digest), Route("/runs", runs), Route("/patterns", patterns)]
