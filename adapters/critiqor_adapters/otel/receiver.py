"""An OTLP/HTTP endpoint that turns the spans it is sent into events."""

import zlib
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.reading.records import MALFORMED, parse_line
from critiqor_adapters.otel.spans import Note, Span, parts_of

LARGEST_REQUEST = 32 * 2**20

_PROTOBUF = "application/x-protobuf"
_JSON = "application/json"
_TOO_LARGE = f"The request is over the limit of {LARGEST_REQUEST // 2**20} MiB. Export smaller batches."


def receiver(
    record: Callable[[list[Span | Note]], Awaitable[None]], complain: Callable[[str], None]
) -> Starlette:
    """`complain` hears of each request that is refused, since an exporter seldom shows why."""

    async def export(request: Request) -> Response:
        signal = request.path_params["signal"]
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if "origin" in request.headers:
            raise HTTPException(403, "A web page may not send spans here.")
        if signal not in ("traces", "logs", "metrics"):
            raise HTTPException(404)
        if media_type not in (_PROTOBUF, _JSON):
            raise HTTPException(415, f"Send {_PROTOBUF} or {_JSON}.")
        content = await _content(request)
        if signal != "metrics":
            try:
                parts = list(
                    parts_of(_from_json(content) if media_type == _JSON else _from_protobuf(content, signal))
                )
            except MALFORMED as error:
                raise HTTPException(
                    400, f"The body is not an OTLP export request in {media_type}."
                ) from error
            await record(parts)
        return Response(b"{}" if media_type == _JSON else b"", media_type=media_type)

    def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        reason = "Send spans with POST to /v1/traces." if error.status_code in (404, 405) else error.detail
        complain(reason)
        return Response(reason, error.status_code, media_type="text/plain")

    return Starlette(
        routes=[Route("/v1/{signal}", export, methods=["POST"])],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={HTTPException: refuse},
    )


async def _content(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_REQUEST:
                raise HTTPException(413, _TOO_LARGE)
    except ClientDisconnect as error:
        raise HTTPException(400, "The request was cut short.") from error
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding == "identity":
        return bytes(body)
    if encoding not in ("gzip", "deflate"):
        raise HTTPException(415, "Compress with gzip or deflate, or not at all.")
    decompressor = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        content = decompressor.decompress(body, LARGEST_REQUEST + 1)
    except zlib.error as error:
        raise HTTPException(400, f"The body is not valid {encoding}.") from error
    if len(content) > LARGEST_REQUEST:
        raise HTTPException(413, _TOO_LARGE)
    if not decompressor.eof:
        raise HTTPException(400, "The request was cut short.")
    return content


def _from_json(content: bytes) -> dict[str, Any]:
    if (record := parse_line(content, 1)) is None:
        raise ValueError("not a JSON object")
    return record.value


def _from_protobuf(content: bytes, signal: str) -> dict[str, Any]:
    try:
        from google.protobuf.json_format import MessageToDict
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
        from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
    except ImportError as error:
        advice = 'Protobuf needs an extra. Run `pip install ".[otlp]"` in the checkout, or export http/json.'
        raise HTTPException(415, advice) from error
    message = ExportTraceServiceRequest() if signal == "traces" else ExportLogsServiceRequest()
    try:
        message.ParseFromString(content)
    except DecodeError as error:
        raise ValueError("not protobuf") from error
    fields: dict[str, Any] = MessageToDict(message)
    return fields
