"""What the page can change. Each route answers with the run's record as it then stands."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

import anyio
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.diagnosis import Diagnosis, Part, ReportedFinding
from critiqor.errors import CritiqorError
from critiqor.live.controls import resume_run, stop_run
from critiqor.plugins import installed_detectors
from critiqor.runs.amending import covers, mark, unmark
from critiqor.runs.folder import Visibility
from critiqor.server.diagnoses import current_diagnosis
from critiqor.server.exchange import body_of, folder_of, supervisor_of
from critiqor.server.routes.run import record
from critiqor.settings import Silence
from critiqor.settings_file import add_silence, remove_silences


class VisibilityRequest(Part):
    visibility: Visibility


class FindingRequest(Part):
    finding: str


class SilenceRequest(FindingRequest):
    by: list[Literal["detector", "tool", "agent"]] = Field(min_length=1)
    """The finding's fields that the rule names."""
    reason: str | None = Field(None, max_length=500)


async def set_visibility(request: Request) -> Response:
    wanted = await body_of(request, VisibilityRequest)
    await anyio.to_thread.run_sync(folder_of(request).set_visibility, wanted.visibility)
    return await record(request)


async def silence(request: Request) -> Response:
    supervisor, folder = supervisor_of(request), folder_of(request)
    wanted = await body_of(request, SilenceRequest)
    rule = _rule(wanted, _finding(wanted.finding, await current_diagnosis(supervisor, folder)))
    async with _editing_settings(request) as file:
        await anyio.to_thread.run_sync(mark, folder, rule, file, supervisor.settings)
        await anyio.to_thread.run_sync(add_silence, file, rule)
    return await record(request)


async def undo_silence(request: Request) -> Response:
    supervisor, folder = supervisor_of(request), folder_of(request)
    wanted = await body_of(request, FindingRequest)
    finding = _finding(wanted.finding, await current_diagnosis(supervisor, folder))
    async with _editing_settings(request) as file:
        await anyio.to_thread.run_sync(unmark, folder, finding, supervisor.settings)
        await anyio.to_thread.run_sync(remove_silences, file, lambda rule: covers(rule, finding))
    return await record(request)


async def stop(request: Request) -> Response:
    await anyio.to_thread.run_sync(stop_run, folder_of(request), "Stopped from the dashboard.")
    return await record(request)


async def resume(request: Request) -> Response:
    await anyio.to_thread.run_sync(resume_run, folder_of(request))
    return await record(request)


@asynccontextmanager
async def _editing_settings(request: Request) -> AsyncIterator[Path]:
    supervisor = supervisor_of(request)
    async with request.app.state.settings_lock:
        supervisor.take_up_edits()
        if problem := supervisor.settings_watch.problem:
            raise CritiqorError(problem)
        yield supervisor.settings_watch.file
        supervisor.take_up_edits()


def _finding(finding_id: str, diagnosis: Diagnosis) -> ReportedFinding:
    for finding in diagnosis.findings:
        if finding.id == finding_id:
            return finding
    raise HTTPException(404, "That finding is no longer in the diagnosis. Reload the page.")


def _rule(wanted: SilenceRequest, finding: ReportedFinding) -> Silence:
    if all(plugin.name != finding.detector for plugin in installed_detectors()):
        raise HTTPException(
            400, f"{finding.detector} is not an installed detector, so it cannot be silenced."
        )
    fields = {name: getattr(finding, name) for name in wanted.by}
    if missing := [name for name, value in fields.items() if not value]:
        raise HTTPException(400, f"That finding names no {missing[0]}. Silence it by its detector.")
    return Silence.model_validate(fields | ({"reason": wanted.reason} if wanted.reason else {}))


ROUTES = [
    Route("/runs/{run_id}/visibility", set_visibility, methods=["POST"]),
    Route("/runs/{run_id}/silence", silence, methods=["POST"]),
    Route("/runs/{run_id}/silence/undo", undo_silence, methods=["POST"]),
    Route("/runs/{run_id}/stop", stop, methods=["POST"]),
    Route("/runs/{run_id}/resume", resume, methods=["POST"]),
]
