"""The dashboard's Starlette application."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from critiqor.errors import CritiqorError
from critiqor.live.supervisor import Supervisor
from critiqor.server.stream import stream_run


def create_app(supervisor: Supervisor, port: int) -> Starlette:
    app = Starlette(
        routes=[Route("/api/runs/{run_id}/stream", stream_run)], exception_handlers={CritiqorError: _refusal}
    )
    app.state.supervisor = supervisor
    return app


def _refusal(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"error": str(error)}, status_code=404)
