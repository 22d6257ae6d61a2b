"""All the runs."""

from contextlib import suppress

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.errors import CritiqorError
from critiqor.runs.summary import summary_of
from critiqor.server.exchange import answer, query_of, supervisor_of
from critiqor.server.history import History, HistoryQuery


async def runs(request: Request) -> Response:
    supervisor, query = supervisor_of(request), query_of(request, HistoryQuery)
    history: History = request.app.state.history
    followed = {
        run_id: summary_of(run.snapshot(), run.folder.status(), run.info.created_at)
        for run_id, run in supervisor.runs.items()
        if run.caught_up.is_set() and not run.folder.sealed
    }
    page = await anyio.to_thread.run_sync(history.page, query, followed)
    for run in page.runs:
        if run.status == "live":  # another process records it: from the next request on, it has a score
            with suppress(CritiqorError):
                supervisor.view(supervisor.store.get(run.run_id))
    return answer(page)


async def patterns(request: Request) -> Response:
    return answer(await anyio.to_thread.run_sync(request.app.state.history.patterns))


ROUTES = [Route("/runs", runs), Route("/patterns", patterns)]
