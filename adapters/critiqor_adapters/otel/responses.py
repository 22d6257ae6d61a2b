"""The bodies that OTLP/HTTP answers with, in the encoding of the request."""

from starlette.responses import JSONResponse, Response

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

_INVALID_ARGUMENT = 3
_RPC_CODES = {403: 7, 404: 5, 405: 12, 413: 8}


def success(media_type: str, rejected_spans: int = 0, reason: str = "") -> Response:
    if media_type == JSON:
        partial = {"rejectedSpans": str(rejected_spans), "errorMessage": reason}
        return JSONResponse({"partialSuccess": partial} if rejected_spans else {})
    body = _nested(1, _number_and_text(rejected_spans, reason)) if rejected_spans else b""
    return Response(body, media_type=PROTOBUF)


def failure(media_type: str, status: int, reason: str) -> Response:
    """A `google.rpc.Status`."""
    code = _RPC_CODES.get(status, _INVALID_ARGUMENT)
    if media_type == PROTOBUF:
        return Response(_number_and_text(code, reason), status, media_type=PROTOBUF)
    return JSONResponse({"code": code, "message": reason}, status)


def _number_and_text(number: int, text: str) -> bytes:
    """The layout of a status and of a partial success. By hand, as the protobuf extra may be missing."""
    return b"\x08" + _varint(number) + _nested(2, text.encode())


def _nested(field: int, content: bytes) -> bytes:
    return bytes([field << 3 | 2]) + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
