"""The service's `critiqor.toml`, and writing into it what the user tells `critiqor setup`."""

import re
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import Any

import tomlkit

from critiqor.alerts.destinations import destinations
from critiqor.errors import CritiqorError
from critiqor.settings import Alerts, Budget, Settings
from critiqor.settings_file import load_settings


@dataclass(frozen=True)
class Choices:
    """None leaves a setting as it is."""

    guard: str | None
    daily_dollars: float | None
    """0 takes the budget out."""
    alert_addresses: tuple[str, ...]
    digest_at: time | None
    mcp: bool | None

    def written_into(self, text: str, settings: Settings) -> str:
        """`settings` are what `text` holds. Its comments and layout are kept."""
        document: Any = tomlkit.parse(text.removeprefix("\ufeff"))
        mode = self.guard or (settings.guard.mode if "mode" in settings.guard.model_fields_set else "on")
        if document.get("guard", {}).get("mode") != mode:
            document.setdefault("guard", tomlkit.table())["mode"] = mode
        if self.daily_dollars is not None:
            _set_daily_budget(document, settings, self.daily_dollars)
        for address in dict.fromkeys(self.alert_addresses):
            kind = kind_of(address)
            if address not in getattr(settings.alerts, kind):
                document.setdefault("alerts", tomlkit.table()).setdefault(kind, []).append(address)
        if self.digest_at:
            if not self.has_destination(settings):
                raise CritiqorError("The digest needs somewhere to go. Give --alert ADDRESS too.")
            document.setdefault("alerts", tomlkit.table())["digest_at"] = f"{self.digest_at:%H:%M}"
        return tomlkit.dumps(document)

    def has_destination(self, settings: Settings) -> bool:
        return bool(self.alert_addresses or settings.alerts.webhooks or settings.alerts.apprise)


def usable_settings(file: Path) -> Settings:
    """Those that the service could run with. The file need not exist."""
    settings = load_settings(file) if file.exists() else Settings()
    destinations(settings.alerts)
    return settings


def daily_budget(settings: Settings) -> Budget | None:
    return next((b for b in settings.budgets if b.per == "day" and b.dollars and not b.agent), None)


def kind_of(address: str) -> str:
    if not (scheme := re.fullmatch(r"(\w+)://[^/\s]\S*", address)):
        raise CritiqorError(
            "That is no alert address. Give a webhook's (https://...), or one for Apprise (ntfy://TOPIC)."
        )
    kind = "webhooks" if scheme[1].lower() in ("http", "https") else "apprise"
    destinations(Alerts.model_validate({kind: [address]}))  # it refuses one that it could not send to
    return kind


def _set_daily_budget(document: Any, settings: Settings, dollars: float) -> None:
    amount = int(dollars) if dollars.is_integer() else dollars
    if present := daily_budget(settings):
        position = settings.budgets.index(present)
        if dollars:
            document["budgets"][position]["dollars"] = amount
        else:
            del document["budgets"][position]
    elif dollars:
        budgets = document.setdefault("budgets", tomlkit.aot())
        entry = tomlkit.table() if isinstance(budgets, tomlkit.items.AoT) else tomlkit.inline_table()
        entry.update(per="day", dollars=amount)
        budgets.append(entry)
