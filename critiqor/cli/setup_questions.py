"""What `critiqor setup` asks at a terminal: only what neither the command line nor the settings say."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import time
from importlib.util import find_spec
from typing import TypeVar

import click

from critiqor.cli.terminal import warn
from critiqor.errors import CritiqorError
from critiqor.service.choices import Choices, daily_budget, kind_of
from critiqor.settings import Settings, time_of_day

Value = TypeVar("Value")


def asked(choices: Choices, settings: Settings) -> Choices:
    if choices.daily_dollars is None and not daily_budget(settings):
        choices = replace(choices, daily_dollars=_answer("Daily budget, in dollars", dollars_in))
    if not choices.has_destination(settings):
        address = _answer("Webhook or Apprise address for alerts", lambda text: kind_of(text) and text)
        choices = replace(choices, alert_addresses=(address,) if address else ())
    if choices.has_destination(settings) and not (choices.digest_at or settings.alerts.digest_at):
        choices = replace(choices, digest_at=_answer("Time for a daily digest, such as 08:00", time_in))
    if choices.mcp is None and find_spec("mcp"):
        question = (
            "Let your agents read their runs, through an MCP server? What they read goes to their model"
        )
        choices = replace(choices, mcp=click.confirm(question))
    return choices


def dollars_in(text: str) -> float:
    if amount := re.fullmatch(r"\$?(\d{1,9}(?:\.\d{1,2})?)(?:/day)?", text.strip()):
        return float(amount[1])
    raise CritiqorError(f"Cannot read the daily budget {text!r}. Give dollars, such as 20 or 7.50.")


def time_in(text: str) -> time:
    try:
        return time_of_day(text)
    except ValueError as error:
        raise CritiqorError(f"Cannot read the time {text!r}: {error}.") from None


def _answer(question: str, read: Callable[[str], Value]) -> Value | None:
    while text := click.prompt(f"{question} (Enter for none)", default="", show_default=False).strip():
        try:
            return read(text)
        except CritiqorError as error:
            warn(str(error))
    return None
