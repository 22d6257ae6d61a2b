"""An OTLP/HTTP endpoint that turns the spans it is sent into events."""

import re
import shlex
import zlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.reading.records import MALFORMED, parse_line
from critiqor.wording import excerpt, printable
from critiqor_adapters.otel.responses import JSON, PROTOBUF, failure, success
from critiqor_adapters.otel.spans import Part, parts_of

LARGEST_REQUEST = 32 * 2**20

_LOCAL_NAMES = ("127.0.0.1", "localhost")
_TOO_LARGE = f"The request is over the limit of {LARGEST_REQUEST // 2**20} MiB. Export smaller batches."
_MALFORMED_SPANS = "Spans that do not have the shape that OTLP gives them were left out."


def receiver(
    record: Callable[[list[Part]], Awaitable[int]], complain: Callable[[str], None], hosts: Iterable[str] = ()
) -> Starlette:
    """`record` gives the number of spans that it rejected. `hosts` are further names that we answer to.

    `complain` hears of all that is refused, since an exporter seldom shows why.
    """
    allowed = {*_LOCAL_NAMES, *map(_without_port, hosts)}

    async def export(request: Request) -> Response:
        _check(request, allowed)
        signal, media_type = request.path_params["signal"], _media_type(request)
        content = await _content(request)
        if signal == "metrics":
            return success(media_type)
        try:
            fields = _from_json(content) if media_type == JSON else _from_protobuf(content, signal)
            parts = list(parts_of(fields))
        except MALFORMED as error:
            raise HTTPException(400, f"The body is not an OTLP export request in {media_type}.") from error
        if rejected := await record(parts):
            complain(_MALFORMED_SPANS)
        return success(media_type, rejected if signal == "traces" else 0, _MALFORMED_SPANS)

    def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        reason = "Send spans with POST to /v1/traces." if error.status_code in (404, 405) else error.detail
        complain(f"Refused a request. {reason}")
        return failure(_media_type(request), error.status_code, reason)

    return Starlette(
        routes=[Route("/v1/{signal}", export, methods=["POST"])], exception_handlers={HTTPException: refuse}
    )


def _check(request: Request, allowed_hosts: set[str]) -> None:
    if "origin" in request.headers:
        raise HTTPException(403, "A web page may not send spans here.")
    if (host := _without_port(request.headers.get("host", ""))) not in allowed_hosts:
        name = shlex.quote(printable(excerpt(host, 100)))
        raise HTTPException(
            400,
            f"It was addressed to {name}. If the sender is yours, start Critiqor with --allow-host {name}.",
        )
    if request.path_params["signal"] not in ("traces", "logs", "metrics"):
        raise HTTPException(404)
    if _media_type(request) not in (PROTOBUF, JSON):
        raise HTTPException(415, f"Send {PROTOBUF} or {JSON}.")


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host.strip().lower())


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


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
