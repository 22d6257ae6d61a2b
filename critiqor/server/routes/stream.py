"""A run as Server-Sent Events."""

import json
from collections.abc import AsyncIterator
from itertools import islice

import anyio
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request

from critiqor.live.broadcast import EVENTS_PER_MESSAGE, Cursor, events_json, notices
from critiqor.live.supervisor import Supervisor
from critiqor.runs.evidence import read_events
from critiqor.runs.folder import RunFolder
from critiqor.server.exchange import folder_of, supervisor_of

STALLED_CLIENT_SECONDS = 60
DIAGNOSIS_WAIT_SECONDS = 10


async def stream(request: Request) -> EventSourceResponse:
    """`?events=false` leaves the events out; `?after=N` starts them after event N."""
    supervisor, folder = supervisor_of(request), folder_of(request)
    cursor = Cursor.parse(request.headers.get("last-event-id") or request.query_params.get("after"))
    with_events = request.query_params.get("events") != "false"
    return EventSourceResponse(
        _messages(supervisor, folder, cursor, with_events), send_timeout=STALLED_CLIENT_SECONDS
    )


async def _messages(
    supervisor: Supervisor, folder: RunFolder, cursor: Cursor, with_events: bool
) -> AsyncIterator[ServerSentEvent]:
    yield ServerSentEvent(comment="connected", retry=1000)
    problem = None
    if not folder.sealed:
        run = supervisor.view(folder)
        async for notice in notices(run, cursor, with_events=with_events):
            yield ServerSentEvent(notice.data, event=notice.kind, id=notice.cursor)
        problem = run.problem
    if folder.sealed:
        async for message in _sealed_messages(folder, cursor, with_events):
            yield message
    yield ServerSentEvent(json.dumps({"status": folder.status(), "problem": problem}), event="end")


async def _sealed_messages(
    folder: RunFolder, cursor: Cursor, with_events: bool
) -> AsyncIterator[ServerSentEvent]:
    unseen = (event for event in (read_events(folder) if with_events else ()) if event.seq > cursor.seq)
    while events := await anyio.to_thread.run_sync(list, islice(unseen, EVENTS_PER_MESSAGE)):
        cursor.seq = events[-1].seq
        yield ServerSentEvent(events_json(events), event="events", id=str(cursor))
    with anyio.move_on_after(DIAGNOSIS_WAIT_SECONDS):
        while folder.status() != "finalized":  # noqa: ASYNC110 - another process writes it
            await anyio.sleep(0.05)
    if folder.status() == "finalized":
        diagnosis = await anyio.to_thread.run_sync(folder.diagnosis)
        yield ServerSentEvent(diagnosis.model_dump_json(), event="diagnosis", id=str(cursor))
