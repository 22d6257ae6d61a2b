"""Fuzzes the readers of our own files: `python -m fuzz.evidence [CORPUS_FOLDER] -max_total_time=60`.

Each input is read as `events.jsonl`, as `session.json` and as `critiqor.toml`. Only a CritiqorError may come
of it, chunking must not change the events, and what was sealed has to read back intact.
"""

import random
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["critiqor"]):
    from critiqor.diagnosis import Source
    from critiqor.errors import CritiqorError
    from critiqor.runs.folder import RunInfo
    from critiqor.runs.normalizer import Normalizer
    from critiqor.runs.session_file import SessionReader, SessionWriter
    from critiqor.settings_file import load_settings

ROOT = Path(__file__).parent.parent
FILE = Path(tempfile.mkdtemp()) / "file"
INFO = RunInfo(run_id="run_001", created_at=0, source=Source())
TOKEN = re.compile(rb'"[^"\n]{0,200}"|[\w.]+')
ODD_TOKENS = [
    *(b"null", b"true", b"-1", b"1e999", b"NaN", b"nan", b"9" * 5000, b"1979-05-27"),
    *(b'""', b'"\\ud800"', b'"\xff"', b"[]", b"{}", b"[" * 300 + b"]" * 300),
]


def normalized(content, chunk_size):
    normalizer = Normalizer()
    chunks = (content[start : start + chunk_size] for start in range(0, len(content), chunk_size))
    events = [pair for chunk in chunks for pair in normalizer.feed(chunk)] + normalizer.close()
    return events, normalizer.unreadable


def seal(events, unreadable):
    with FILE.open("wb") as file:
        writer = SessionWriter(file, INFO)
        writer.write(events)
        writer.close(unreadable)
    return FILE.read_bytes()


def check_evidence(content):
    try:
        events, unreadable = normalized(content, 2**18)
    except CritiqorError:
        return
    pieces, unreadable_pieces = normalized(content, 97)
    assert ([line for _, line in pieces], unreadable_pieces) == ([line for _, line in events], unreadable)
    seal(events, unreadable)
    reader = SessionReader(FILE)
    assert [(e.seq, e.type) for e in reader] == [(e.seq, e.type) for e, _ in events]
    assert reader.intact


def check(content):
    check_evidence(content)
    FILE.write_bytes(content)
    with suppress(CritiqorError):
        list(SessionReader(FILE))
    with suppress(CritiqorError):
        load_settings(FILE).model_dump_json()


EVIDENCE = (ROOT / "tests/recordings/ignoring_tool_outputs.jsonl").read_bytes()
SETTINGS = (ROOT / "docs/configuration.md").read_bytes().partition(b"```toml\n")[2].partition(b"```")[0]
SEEDS = [EVIDENCE, seal(*normalized(EVIDENCE, 2**18)), SETTINGS]


def mutate(content, max_size, seed):
    """Changing bytes seldom leaves a file valid, so half the mutations swap one key or value."""
    chance = random.Random(seed)
    if not TOKEN.search(content) or chance.random() < 0.2:
        content = chance.choice(SEEDS)
    if chance.random() < 0.5:
        return atheris.Mutate(content[:max_size], max_size)
    tokens = list(TOKEN.finditer(content))
    old, new = chance.choice(tokens), chance.choice([*ODD_TOKENS, *[chance.choice(tokens)[0]] * 5])
    return (content[: old.start()] + new + content[old.end() :])[:max_size]


if __name__ == "__main__":
    atheris.Setup(
        [sys.argv[0], "-max_len=20000", "-len_control=0", *sys.argv[1:]], check, custom_mutator=mutate
    )
    atheris.Fuzz()
