"""Serving the dashboard for a supervisor's runs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from critiqor.live.supervisor import Supervisor
from critiqor.server.address import Dashboard
from critiqor.server.app import create_app
from critiqor.server.serving import listen, serve


@asynccontextmanager
async def serve_dashboard(
    supervisor: Supervisor, port: int = 0, *, private: bool = False
) -> AsyncIterator[Dashboard]:
    with listen(port) as listener:
        dashboard = Dashboard.at(listener.getsockname()[1], private=private)
        async with serve(create_app(supervisor, dashboard.token), listener):
            yield dashboard
