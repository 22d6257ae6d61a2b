"""Keeps other web pages, and on request other accounts, away from the dashboard, and it from other hosts."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse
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

    def __init__(self, app: ASGIApp, token: str, private: bool) -> None:
        self._app = app
        self._token = token
        self._private = private

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                headers.setdefault("cache-control", "no-store")
            await send(message)

        request, app = Request(scope), self._app
        if objection := self._objection(request):
            app = JSONResponse({"error": objection}, status_code=403)
        elif self._private and scope["path"] == "/" and "token" in request.query_params:
            app = self._admission(request)
        await app(scope, receive, send_protected)

    def _objection(self, request: Request) -> str | None:
        host = request.headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdigit() else host) not in LOCAL_NAMES:
            return "The dashboard answers only at 127.0.0.1 or localhost. Use the address that it printed."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The dashboard does not answer other sites. Use the address that it printed."
        header = request.headers.get(TOKEN_HEADER)
        shown = (header, request.query_params.get("token"), request.cookies.get(_cookie_name(request)))
        if self._private and not any(map(self._is_token, shown)):
            return (
                "This dashboard is private, and has a new token at each start. Use the whole address that "
                "it printed; `critiqor status` prints that of the service."
            )
        if request.method not in ("GET", "HEAD") and not self._is_token(header):
            return f"A change needs the token from /api/session in the {TOKEN_HEADER} header."
        return None

    def _is_token(self, text: str | None) -> bool:
        return secrets.compare_digest((text or "").encode(), self._token.encode())

    def _admission(self, request: Request) -> RedirectResponse:
        """Moves the token into a cookie, so that a link copied from the page does not hold it."""
        query = request.url.remove_query_params("token").query
        response = RedirectResponse(f"/?{query}" if query else "/", status_code=303)
        response.set_cookie(_cookie_name(request), self._token, httponly=True, samesite="lax")
        return response


def _cookie_name(request: Request) -> str:
    """Cookies know no ports, and two dashboards must not overwrite each other's."""
    port = request.headers["host"].rpartition(":")[2]
    return f"critiqor-{port if port.isdigit() else 80}"
