"""The Starlette application: keys, limits, parsing and errors around the operations."""

import json
import logging
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from functools import partial
from math import ceil
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync
from pydantic import ValidationError
from pydantic_core import to_json
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from critiqor.errors import CritiqorError
from critiqor.files import decode
from critiqor.index.errors import KeyNeeded, NotFound, Refused, refusal
from critiqor.index.events import IndexEvent
from critiqor.index.http import openapi
from critiqor.index.http.limits import (
    LARGEST_BODY,
    LARGEST_PAGE,
    REQUESTS_PER_MINUTE,
    STREAMS_PER_TENANT,
    RateLimit,
)
from critiqor.index.http.operations import OPERATIONS, Operation, StreamQuery
from critiqor.index.payload import Fields, RunPayload
from critiqor.index.service import AgentReliabilityIndex

POLL_SECONDS = 0.25
STALLED_CLIENT_SECONDS = 60
_HEADERS = {"Critiqor-Index": "1", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_STATUSES: dict[type[Exception], int] = {KeyNeeded: 401, NotFound: 404, Refused: 422}
_KEY_NEEDED = (
    "This needs a key. Send one as `Authorization: Bearer KEY`; `critiqor index key create` makes it."
)

Model = TypeVar("Model", bound=Fields)
logger = logging.getLogger(__name__)


def create_app(index: AgentReliabilityIndex, *, requests_per_minute: int = REQUESTS_PER_MINUTE) -> Starlette:
    server = _Server(index, RateLimit(requests_per_minute))
    document = openapi.document(requests_per_minute)
    routes = [
        *(
            Route(path, partial(server.answer, path), methods=list(methods))
            for path, methods in document["paths"].items()
            if path != openapi.STREAM_PATH
        ),
        Route(openapi.STREAM_PATH, server.stream),
        Route("/openapi.json", lambda request: _response(document)),
    ]
    app = Starlette(routes=routes, exception_handlers={CritiqorError: _declined, HTTPException: _declined})
    app.router.redirect_slashes = False
    return app


class _Server:
    def __init__(self, index: AgentReliabilityIndex, rate: RateLimit) -> None:
        self._index = index
        self._rate = rate
        self._operations: dict[tuple[str, str], Operation] = {(o.method, o.path): o for o in OPERATIONS}
        self._streams: Counter[str] = Counter()
        # Writers wait for each other. With threads of their own, they never keep a reader waiting.
        self._writers = anyio.CapacityLimiter(2)

    async def answer(self, path: str, request: Request) -> Response:
        method = "GET" if request.method == "HEAD" else request.method
        operation = self._operations[method, path]
        tenant_id = await self._admit(request, needs_key=operation.needs_key)
        if method == "GET":
            query = _checked(operation.takes, "The query", dict(request.query_params))
            return _response(await run_sync(operation.handler, self._index, tenant_id, query))
        body = await _body(request)
        return await run_sync(self._write, operation, tenant_id, body, limiter=self._writers)

    def _write(self, operation: Operation, tenant_id: str | None, body: bytes) -> Response:
        try:
            sent = json.loads(decode(body))
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, f"The body is not JSON ({error}). Correct it and try again.") from error
        if operation.takes is not RunPayload:  # ingestion checks a run itself, and keeps it as it came
            sent = _checked(operation.takes, "The body", sent)
        return _response(operation.handler(self._index, tenant_id, sent))

    async def stream(self, request: Request) -> ASGIApp:
        tenant_id = str(await self._admit(request, needs_key=True))
        resumed = {"after": last} if (last := request.headers.get("last-event-id")) else {}
        after = _checked(StreamQuery, "The query", {**request.query_params, **resumed}).after

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            if self._streams[tenant_id] >= STREAMS_PER_TENANT:
                message = f"Your tenant has {STREAMS_PER_TENANT} streams open, which is the limit. Close one."
                raise HTTPException(429, message, {"Retry-After": "5"})
            self._streams[tenant_id] += 1
            try:
                messages = self._messages(str(_key(request)), after)
                response = EventSourceResponse(
                    messages, headers=_HEADERS, send_timeout=STALLED_CLIENT_SECONDS
                )
                await response(scope, receive, send)
            finally:
                self._streams[tenant_id] -= 1

        return respond

    async def _messages(self, key: str, after: int) -> AsyncIterator[ServerSentEvent]:
        def unseen(after: int) -> list[IndexEvent]:
            # The database is polled because other processes write to it; the key, because it may be revoked.
            tenant_id = self._index.store.tenants.holder_of(key)
            return self._index.events.read(after, LARGEST_PAGE, tenant_id=tenant_id)

        yield ServerSentEvent(comment="connected", retry=1000)
        while True:
            try:
                page = await run_sync(unseen, after)
            except CritiqorError:
                return  # the client reconnects, and is told why
            for event in page:
                after = event.sequence_id
                yield ServerSentEvent(json.dumps(event.to_dict()), event=event.event_type, id=str(after))
            if not page:
                await anyio.sleep(POLL_SECONDS)

    async def _admit(self, request: Request, *, needs_key: bool) -> str | None:
        """The key's tenant. Requests without a good key count against their address."""
        tenant_id = None
        try:
            if (key := _key(request)) is not None:
                tenant_id = await run_sync(self._index.store.tenants.holder_of, key)
            elif needs_key:
                raise KeyNeeded(_KEY_NEEDED)
        finally:
            address = request.client.host if request.client else ""
            self._charge(f"tenant {tenant_id}" if tenant_id else f"address {address}")
        return tenant_id

    def _charge(self, caller: str) -> None:
        if seconds := ceil(self._rate.wait_for(caller)):
            message = (
                f"Over the limit of {self._rate.per_minute:,} requests a minute. Try again in {seconds} s."
            )
            raise HTTPException(
                429, f"{message} A batch counts as one request.", {"Retry-After": str(seconds)}
            )


def _key(request: Request) -> str | None:
    if (header := request.headers.get("authorization")) is None:
        return None
    scheme, _, key = header.partition(" ")
    if scheme.lower() != "bearer":
        raise KeyNeeded(_KEY_NEEDED)
    return key.strip()


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                limit = LARGEST_BODY // 2**20
                raise HTTPException(413, f"The body is over the limit of {limit} MiB. Send smaller batches.")
    except ClientDisconnect as error:
        raise HTTPException(400, "The body ended early. Send it again.") from error
    return bytes(body)


def _checked(model: type[Model], subject: str, fields: object) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise refusal(subject, error) from None


def _declined(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        advice = ". /openapi.json lists the routes." if error.status_code in (404, 405) else ""
        return _response({"error": error.detail + advice}, error.status_code, error.headers)
    if status := _STATUSES.get(type(error)):
        return _response(
            {"error": str(error)}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None
        )
    logger.error("%s", error)  # it names the database, which is not the caller's business
    message = "The index cannot use its database at the moment. It is safe to try again."
    return _response({"error": message}, 503, {"Retry-After": "5"})


def _response(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(content), status, {**_HEADERS, **(headers or {})}, "application/json")
