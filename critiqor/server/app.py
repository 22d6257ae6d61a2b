"""The dashboard's Starlette application."""

import secrets

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from critiqor.errors import CritiqorError
from critiqor.live.supervisor import Supervisor
from critiqor.server.bundle import STATIC, document
from critiqor.server.evidence.shelf import Shelf
from critiqor.server.protection import Protection
from critiqor.server.routes import changes, evidence, history, index, run, stream
from critiqor.server.summaries import Summaries


def create_app(supervisor: Supervisor, private_token: str | None = None) -> Starlette:
    token = private_token or secrets.token_urlsafe(32)
    for_the_page = [
        Route("/session", _session),
        Route("/runs/{run_id}", run.record),
        Route("/runs/{run_id}/payload", run.payload),
        *history.ROUTES,
        *evidence.ROUTES,
        *changes.ROUTES,
        *index.ROUTES,
    ]
    app = Starlette(
        routes=[
            Route("/", _page),
            Route("/api/runs/{run_id}/diagnosis", run.diagnosis),
            Route("/api/runs/{run_id}/stream", stream.stream),
            # Scripts are promised the routes above. What is mounted serves the page, and changes with it.
            Mount("/api", routes=for_the_page),
            Mount("/static", StaticFiles(directory=STATIC)),
        ],
        middleware=[Middleware(Protection, token=token, private=bool(private_token))],
        exception_handlers=dict.fromkeys((HTTPException, CritiqorError, OSError), _refusal),
    )
    app.state.supervisor = supervisor
    app.state.token = token
    app.state.summaries = Summaries(supervisor)
    app.state.shelf = Shelf()
    app.state.settings_lock = anyio.Lock()
    return app


async def _page(request: Request) -> HTMLResponse:
    styles = '<link rel="stylesheet" href="/static/app.css">'
    return HTMLResponse(document(styles, '<script src="/static/app.js"></script>'))


async def _session(request: Request) -> JSONResponse:
    return JSONResponse({"token": request.app.state.token})


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, status_code=409)
