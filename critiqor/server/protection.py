"""Keeps other web pages away from the dashboard, and the dashboard away from other hosts."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN_HEADER = "x-critiqor-token"
LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")

_RESPONSE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; font-src data:; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Protection:
    """Any local port passes as the Host, so that an SSH tunnel works; the Origin must then be that Host."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                headers.setdefault("cache-control", "no-store")
            await send(message)

        objection = self._objection(scope["method"], Headers(scope=scope))
        app = JSONResponse({"error": objection}, status_code=403) if objection else self._app
        await app(scope, receive, send_protected)

    def _objection(self, method: str, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdigit() else host) not in LOCAL_NAMES:
            return "The dashboard answers only at 127.0.0.1 or localhost. Use the address that it printed."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The dashboard does not answer other sites. Use the address that it printed."
        token = headers.get(TOKEN_HEADER, "").encode("latin-1")
        if method not in ("GET", "HEAD") and not secrets.compare_digest(token, self._token):
            return f"A change needs the token from /api/session in the {TOKEN_HEADER} header."
        return None
