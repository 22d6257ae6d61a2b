"""A run's evidence."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.server.diagnoses import current_diagnosis
from critiqor.server.evidence.listing import Listing
from critiqor.server.evidence.rows import RowQuery
from critiqor.server.evidence.shelf import Shelf
from critiqor.server.exchange import answer, folder_of, query_of, supervisor_of

LAST_POSSIBLE_EVENT = 2**53


async def rows(request: Request) -> Response:
    folder, query = folder_of(request), query_of(request, RowQuery)
    diagnosis = await current_diagnosis(supervisor_of(request), folder)
    return answer(await _shelf(request).ask(folder, lambda listing: listing.page(query, diagnosis)))


async def latest(request: Request) -> Response:
    folder = folder_of(request)
    diagnosis = await current_diagnosis(supervisor_of(request), folder)
    return answer(await _shelf(request).ask(folder, lambda listing: listing.latest(diagnosis)))


async def row(request: Request) -> Response:
    folder, event_id = folder_of(request), f"e{request.path_params['seq']}"
    diagnosis = await current_diagnosis(supervisor_of(request), folder)
    if request.path_params["seq"] <= LAST_POSSIBLE_EVENT and (
        detail := await _shelf(request).ask(folder, lambda listing: listing.detail(event_id, diagnosis))
    ):
        return answer(detail)
    raise HTTPException(404, f"{folder.id} has no event {event_id}.")


async def timeline(request: Request) -> Response:
    return answer(await _shelf(request).ask(folder_of(request), Listing.timeline))


def _shelf(request: Request) -> Shelf:
    shelf: Shelf = request.app.state.shelf
    return shelf


ROUTES = [
    Route("/runs/{run_id}/rows", rows),
    Route("/runs/{run_id}/rows/latest", latest),
    Route("/runs/{run_id}/rows/e{seq:int}", row),
    Route("/runs/{run_id}/timeline", timeline),
]
