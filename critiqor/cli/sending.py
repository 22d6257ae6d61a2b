"""Sending one alert at once, and saying how each destination took it."""

from collections.abc import Callable

from critiqor.alerts.destinations import Undelivered, destinations
from critiqor.alerts.message import Alert
from critiqor.cli.terminal import warn
from critiqor.errors import CritiqorError
from critiqor.settings import Alerts


def send_now(alert: Alert, rules: Alerts, report: Callable[[str], None]) -> bool:
    """Whether all of them took it."""
    targets = destinations(rules)
    if not targets:
        raise CritiqorError(
            "No destination is set. Add `webhooks` or `apprise` under [alerts] in critiqor.toml."
        )
    failed = False
    for target in targets:
        try:
            target.send(alert)
            report(f"✓ {target.name}")
        except Undelivered as error:
            warn(f"✗ {target.name}: {error}. Check its address in critiqor.toml.")
            failed = True
    return not failed
