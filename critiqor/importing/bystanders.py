"""A folder of logs also holds other things. This tells them from logs that are damaged."""

import json
from itertools import islice

from critiqor.errors import CritiqorError
from critiqor.files import read_text
from critiqor.importing.formats import UnknownFormat
from critiqor.reading.log import SAMPLE_SIZE, Log

_JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
_KEYS_OF_LOGS = frozenset(
    {"messages", "role", "tool_calls", "traj", "resourceSpans", "spans", "timeline", "parentUuid"}
)
_LARGEST_PLAIN_LIST = 2**24


def is_named_like_a_log(log: Log, refusal: CritiqorError) -> bool:
    """A database that opens and is in no known format is some other program's, unless a profile found it."""
    suffixes = {suffix.lower() for suffix in log.path.suffixes[-2:]}
    is_an_agents = log.most_recent is not None and bool(log.path.stat().st_size)
    is_damaged = is_an_agents or not isinstance(refusal, UnknownFormat)
    is_damaged_database = is_damaged and log.path.suffix in (".sqlite", ".db")
    return is_damaged_database or not suffixes.isdisjoint(_JSON_SUFFIXES)


def is_other_json(log: Log) -> bool:
    """Whether it is sound JSON with nothing of a log about it, such as labels or a `package.json`."""
    try:
        values = [record.value for record in islice(log.records(), SAMPLE_SIZE)]
        if log.unreadable or not values:  # a list of plain values holds no records
            json.loads(read_text(log.path, _LARGEST_PLAIN_LIST))
    except (CritiqorError, ValueError, RecursionError):
        return False
    return all(map(_KEYS_OF_LOGS.isdisjoint, values))
