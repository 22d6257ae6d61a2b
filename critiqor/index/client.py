"""A small client for an index's HTTP API."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import httpx

from critiqor.errors import CritiqorError
from critiqor.index.visibility import Visibility
from critiqor.wording import excerpt

KEY_VARIABLE = "CRITIQOR_INDEX_KEY"

Json = dict[str, Any]


class IndexClient:
    """Every failure is a `CritiqorError`. With no `key`, it uses the one in CRITIQOR_INDEX_KEY, if any."""

    def __init__(self, url: str, key: str | None = None, *, timeout: float = 10) -> None:
        address = _address(url)
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        key = (key or os.environ.get(KEY_VARIABLE, "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise CritiqorError("The index key holds characters that no key has. Copy it again.")
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),  # a proxy cannot reach those
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def leaderboard(self, category: str, *, limit: int | None = None) -> Json:
        return self._get("leaderboard", category=category, limit=limit)

    def agent(self, agent_id: str, *, owner: str | None = None, category: str | None = None) -> Json:
        """`owner` is the `tenant_id` of a leaderboard entry."""
        return self._get("agent", agent_id=agent_id, owner=owner, category=category)

    def failures(self, category: str | None = None) -> Json:
        return self._get("failures", category=category)

    def runs(self, local_run_id: str) -> Json:
        return self._get("runs", local_run_id=local_run_id)

    def ingest(self, payload: Mapping[str, Any]) -> Json:
        return self._request("POST", "runs", json=payload)

    def ingest_batch(self, payloads: Sequence[Mapping[str, Any]]) -> Json:
        return self._request("POST", "batches", json={"runs": payloads})

    def set_visibility(self, run_id: str, visibility: Visibility) -> Json:
        return self._request("PUT", "visibility", json={"run_id": run_id, "visibility": visibility})

    def _get(self, route: str, **query: str | int | None) -> Json:
        given = {name: value for name, value in query.items() if value is not None}
        return self._request("GET", route, params=given)

    def _request(self, method: str, route: str, **content: Any) -> Json:
        try:
            response = self._http.request(method, f"/v1/{route}", **content)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise CritiqorError(
                f"No answer from the index at {self.url} ({str(error) or type(error).__name__}). Check the "
                "address, and that `critiqor index serve` is running there. It is safe to try again."
            ) from error
        try:
            answer = response.json()
        except (ValueError, RecursionError):
            answer = None
        if isinstance(answer, dict) and "Critiqor-Index" in response.headers:
            if response.is_success:
                return answer
            raise CritiqorError(f"The index at {self.url} says: {excerpt(str(answer.get('error')), 600)}")
        raise CritiqorError(
            f"{self.url} did not answer as a Critiqor index does (HTTP {response.status_code}). "
            "Check the address."
        )


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise CritiqorError(f"{excerpt(url)} is not an index address. Give one like http://127.0.0.1:8470.")
