"""`.calls.jsonl`: a sealed run's model calls with their prices, so that adding them up reads no evidence.

It is a cache: one that is missing, damaged, or made from other evidence or prices is passed over. The first
line is the `Heading` and the second the calls. Reading it must stay free of heavy imports.
"""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from critiqor.settings import Price

CALLS_FORMAT_VERSION = 1
MOST_CALLS = 50_000
"""A run with more is added up from its evidence, which needs no memory."""
LONGEST_HEADING = 2048
_NAME = ".calls.jsonl"
_DECODER = json.JSONDecoder()


class Call(NamedTuple):
    time: float
    """Its own, else that of the dated event before it or after it, else when the run was stored."""
    calls: int
    tokens: int
    dollars: float | None
    """None if it has no price."""
    settles: bool
    """Whether it holds a stated total, which covers the unpriced calls before it."""
    agent: str | None
    model: str | None
    trigger: str | None
    job: str | None
    session: str
    is_subagent: bool
    prompt: str
    output: int
    is_dated: bool
    """With `prompt` and `output`, what tells it in another run that holds the same call."""
    is_total: bool = False
    """Whether it is all that its session has spent on its model, or in a live run what that grew by."""


class Heading(NamedTuple):
    is_imported: bool
    source_path: str | None
    first: float = 0
    last: float = float("inf")
    """The times between which its calls lie. Without a list, any."""
    total: tuple[int, int, float, int] | None = None
    """Calls, tokens, dollars and unpriced calls. None if there are no calls, or no list."""


def price_key(prices: Mapping[str, "Price"]) -> str:
    """Changes with the user's prices and with the list."""
    own = sorted((name, price.model_dump_json()) for name, price in prices.items())
    return f"{list_version()} {zlib.crc32(ascii(own).encode())}"


@cache
def list_version() -> str:
    # Importing the package, or `importlib.metadata`, takes longer than adding up a hundred runs.
    spec = find_spec("genai_prices")
    installed = Path(spec.origin).parents[1].glob("genai_prices-*-info") if spec and spec.origin else ()
    return " ".join(sorted(path.stem for path in installed))


def write_calls(run: Path, key: str, sealed_size: int, heading: Heading, calls: list[Call]) -> None:
    from critiqor.files import write_cache

    times = [call.time for call in calls] or [0]
    heading = heading._replace(first=min(times), last=max(times), total=_total(calls) if calls else None)
    first_line = [CALLS_FORMAT_VERSION, key, sealed_size, *heading]
    lines = (json.dumps(line, separators=(",", ":")) + "\n" for line in (first_line, calls))
    with suppress(OSError):  # a read-only folder is only slower
        write_cache(run / _NAME, "".join(lines))


def _total(calls: list[Call]) -> tuple[int, int, float, int]:
    unsettled = takewhile(lambda call: not call.settles, reversed(calls))
    return (
        sum(call.calls for call in calls),
        sum(call.tokens for call in calls),
        sum(call.dollars or 0.0 for call in calls),
        sum(call.dollars is None and call.tokens > 0 for call in unsettled),
    )


def read_heading(run: str, key: str) -> Heading | None:
    try:
        with open(f"{run}/{_NAME}", "rb", buffering=0) as file:  # noqa: PTH123  (pathlib doubles the time)
            fields = _DECODER.raw_decode(file.read(LONGEST_HEADING).decode())[0]
        if fields[:3] == [CALLS_FORMAT_VERSION, key, os.stat(f"{run}/session.json").st_size]:  # noqa: PTH116
            return Heading._make(fields[3:])
    except (OSError, ValueError, TypeError, KeyError):
        pass
    return None


def read_calls(run: str) -> list[Call] | None:
    try:
        with open(f"{run}/{_NAME}", "rb") as file:  # noqa: PTH123
            file.readline()
            return list(map(Call._make, json.loads(file.read())))
    except (OSError, ValueError, TypeError):
        return None
