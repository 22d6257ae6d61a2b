"""One run: its record, its diagnosis, and what of it an index would get."""

from contextlib import suppress

import anyio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from critiqor.errors import CritiqorError
from critiqor.runs.amending import follow_edits
from critiqor.server.diagnoses import current_diagnosis
from critiqor.server.exchange import answer, folder_of, supervisor_of
from critiqor.server.record import record_of


async def record(request: Request) -> Response:
    supervisor = supervisor_of(request)
    found = await anyio.to_thread.run_sync(record_of, folder_of(request))
    supervisor.take_up_edits()
    found.settings_file = str(supervisor.settings_watch.file)
    found.problems += filter(None, [supervisor.settings_watch.problem])
    return answer(found)


async def diagnosis(request: Request) -> Response:
    supervisor, folder = supervisor_of(request), folder_of(request)
    supervisor.take_up_edits()
    if folder.status() == "finalized":
        stored, file = await current_diagnosis(supervisor, folder), supervisor.settings_watch.file
        async with request.app.state.settings_lock:
            with suppress(CritiqorError, OSError):  # a run that cannot be rebuilt can still be read
                await anyio.to_thread.run_sync(follow_edits, folder, stored, file, supervisor.settings)
    return answer(await current_diagnosis(supervisor, folder))


async def payload(request: Request) -> Response:
    """What `critiqor publish` would send."""
    from critiqor.index.publishing import payload_of  # it imports httpx, which is slow

    category = supervisor_of(request).settings.index.category
    return JSONResponse(await anyio.to_thread.run_sync(payload_of, folder_of(request), category))
