"""Fuzzes every importer and the masking: `python -m fuzz.importers [CORPUS_FOLDER] -max_total_time=60`.

Any input has to give events that can be stored and read back, or a CritiqorError.
"""

import json
import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["critiqor", "critiqor_adapters"]):
    from critiqor.errors import CritiqorError
    from critiqor.importing.formats import installed_importers, read_file
    from critiqor.runs.normalizer import event_line, parse_event

    installed_importers()

from tests.adapters import test_chat, test_openclaw_sessions, test_otel
from tests.importing.logs import ClaudeLines, otlp

SEEDS = [
    *test_chat.DIALECTS.values(),
    [
        {
            "request": {"messages": [test_chat.ASK], "tools": [{"name": "t"}]},
            "response": {"choices": [{"message": test_chat.ANSWER}]},
        }
    ],
    [{"role": "human", "content": "Go"}, {"role": "Runner", "content": "exitcode: 1\nCode output: no"}],
    ClaudeLines().user("Go").loops(1).says("Done").lines,
    test_openclaw_sessions.transcript(),
    [{"v": 1, "type": "tool_call", "tool": "t", "args": {"password": "correcthorse"}}],
    [otlp(*test_otel.trace(test_otel.latest_conventions))],
    [otlp(*test_otel.trace(test_otel.openinference))],
]
ODD_VALUES = [
    None,
    True,
    -1,
    10**400,
    1e308,
    float("nan"),
    "",
    "\ud800",
    "²",
    "[{}]",
    [],
    [None],
    [[]],
    {},
    {"type": []},
]
LOG = Path(tempfile.mkdtemp()) / "log"


def check(content):
    LOG.write_bytes(content)
    with suppress(CritiqorError):
        for events in read_file(LOG):
            for event in events:
                assert parse_event(event_line(event)), event


def mutate(content, max_size, seed):
    """Changing bytes seldom leaves JSON valid, so most mutations swap one value in a valid log."""
    chance = random.Random(seed)
    if chance.random() < 0.2:
        return atheris.Mutate(content, max_size)
    try:
        records = [json.loads(line) for line in content.splitlines()]
    except (ValueError, RecursionError):
        records = []
    if not records or chance.random() < 0.05:
        records = json.loads(json.dumps(chance.choice(SEEDS)))
    places = list(places_in(records))
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    holder[key] = json.loads(json.dumps(chance.choice([*ODD_VALUES, *[other[other_key]] * 5])))
    return "\n".join(map(json.dumps, records)).encode()[:max_size]


def places_in(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from places_in(value)


if __name__ == "__main__":
    atheris.Setup(
        [sys.argv[0], "-max_len=20000", "-len_control=0", *sys.argv[1:]], check, custom_mutator=mutate
    )
    atheris.Fuzz()
