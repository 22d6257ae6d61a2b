"""Running an ASGI app on loopback, inside our own event loop and without touching signals."""

import errno
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio
import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from critiqor.errors import CritiqorError, sole_error
from critiqor.server.address import LOOPBACK

FAREWELL_SECONDS = 0.2


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Port 0 picks a free one."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=256
        )
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise CritiqorError(
                f"Cannot listen on {host}: {error.strerror}. Check that the address is this machine's."
            ) from error
        cause = "is taken" if error.errno == errno.EADDRINUSE else "needs more rights than you have"
        raise CritiqorError(f"Port {port} {cause}. Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    stop: anyio.Event

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Ctrl-C belongs to the agent, or to the command that serves

    async def main_loop(self) -> None:
        await self.stop.wait()  # uvicorn's own loop wakes ten times a second


class _Interruptible:
    """Lets shutdown end the responses that would stream for ever."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.requests: set[anyio.CancelScope] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, unfinished = False, True

        async def watch(message: Message) -> None:
            nonlocal started, unfinished
            started = True
            unfinished = message["type"] == "http.response.start" or message.get("more_body", False)
            await send(message)

        with anyio.CancelScope() as request:
            self.requests.add(request)
            try:
                await self._app(scope, receive, watch)
            finally:
                self.requests.discard(request)
        if unfinished and request.cancelled_caught:
            with anyio.move_on_after(FAREWELL_SECONDS):
                if not started:
                    await send({"type": "http.response.start", "status": 503})
                await send({"type": "http.response.body", "body": b""})


@asynccontextmanager
async def serve(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    interruptible = _Interruptible(app)
    config = uvicorn.Config(
        interruptible,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    server.stop = anyio.Event()

    async def run() -> None:
        with anyio.CancelScope(shield=True):
            await server.serve([listener])

    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(run)
            try:
                yield
                if interruptible.requests:
                    await anyio.sleep(FAREWELL_SECONDS)  # lets a stream deliver its last messages
            finally:
                for request in list(interruptible.requests):
                    request.cancel()
                server.stop.set()
    except BaseExceptionGroup as errors:
        raise sole_error(errors) from None
