"""One run: its record and its diagnosis."""

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.server.diagnoses import current_diagnosis
from critiqor.server.exchange import answer, folder_of, supervisor_of
from critiqor.server.record import record_of
from critiqor.server.stream import stream_run


async def record(request: Request) -> Response:
    return answer(await anyio.to_thread.run_sync(record_of, folder_of(request)))


async def diagnosis(request: Request) -> Response:
    return answer(await current_diagnosis(supervisor_of(request), folder_of(request)))


async def stream(request: Request) -> Response:
    folder_of(request)  # an unknown run is a 404 here too
    return await stream_run(request)


ROUTES = [
    Route("/api/runs/{run_id}", record),
    Route("/api/runs/{run_id}/diagnosis", diagnosis),
    Route("/api/runs/{run_id}/stream", stream),
]
