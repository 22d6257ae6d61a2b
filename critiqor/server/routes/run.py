"""One run: its record and its diagnosis."""

import anyio
from starlette.requests import Request
from starlette.responses import Response

from critiqor.server.diagnoses import current_diagnosis
from critiqor.server.exchange import answer, folder_of, supervisor_of
from critiqor.server.record import record_of


async def record(request: Request) -> Response:
    return answer(await anyio.to_thread.run_sync(record_of, folder_of(request)))


async def diagnosis(request: Request) -> Response:
    return answer(await current_diagnosis(supervisor_of(request), folder_of(request)))
