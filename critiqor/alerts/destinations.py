"""Where alerts go: JSON webhooks, and whatever Apprise can reach."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from critiqor.alerts.message import Alert
from critiqor.errors import CritiqorError
from critiqor.retry_after import retry_after
from critiqor.settings import Alerts

TIMEOUT_SECONDS = 10
MOST_REDIRECTS = 5


class Undelivered(Exception):
    def __init__(self, reason: object, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait
        """Seconds for which the destination has asked to be left alone."""


class Rejected(Undelivered):
    """The destination would not take this one alert, and may well take the next."""


@dataclass(frozen=True)
class Destination:
    key: str
    name: str
    """Safe to print: an alert address is itself a secret."""
    send: Callable[[Alert], None]
    """Blocks, and raises `Undelivered`."""


def destinations(settings: Alerts) -> list[Destination]:
    found = [
        Destination(_key(url), f"webhook {number} ({_host(url)})", partial(_post, url))
        for number, url in enumerate(dict.fromkeys(settings.webhooks), 1)
    ]
    for number, url in enumerate(dict.fromkeys(settings.apprise), 1):
        name = f"apprise {number} ({url.partition('://')[0][:20]})" if "://" in url else f"apprise {number}"
        found.append(Destination(_key(url), name, partial(_notify, _apprise_service(url, name))))
    return found


def _key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:12]


def _host(url: str) -> str | None:
    try:
        address = urlsplit(url)
        _ = address.port  # raises for one that is out of range
        return address.hostname
    except ValueError:
        raise CritiqorError(
            "An address in alerts.webhooks is not a URL. Correct it in critiqor.toml."
        ) from None


def _post(url: str, alert: Alert) -> None:
    import httpx

    try:
        with httpx.Client(timeout=TIMEOUT_SECONDS) as client:
            response = client.post(url, json=alert.model_dump(mode="json"))
            for _ in range(MOST_REDIRECTS):
                # Other redirects turn into a GET, whose success would lose the alert.
                moved = response.next_request if response.status_code in (307, 308) else None
                if not moved or moved.url.scheme not in ("https", response.url.scheme):
                    break
                response = client.send(moved)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise Undelivered(f"it could not be reached ({type(error).__name__})") from error
    if not response.is_success:
        failure = Rejected if response.status_code in (400, 413, 422) else Undelivered
        raise failure(f"it answered {response.status_code}", retry_after(response.headers))


def _apprise_service(url: str, name: str) -> Any:
    try:
        import apprise
    except ImportError:
        raise CritiqorError(
            'alerts.apprise needs Apprise. In the Critiqor checkout, run: pip install ".[alerts]"'
        ) from None
    service = apprise.Apprise()
    if not service.add(url):
        raise CritiqorError(f"Apprise does not accept the address of {name}. Correct it in critiqor.toml.")
    return service


def _notify(service: Any, alert: Alert) -> None:
    if not service.notify(title=alert.title, body=alert.body, body_format="text", notify_type="warning"):
        # Apprise does not say which, and a refusal must not hold up the alerts behind it.
        raise Rejected("the service refused it or could not be reached")
