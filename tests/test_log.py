import gzip
import json

import pytest
import zstandard

from critiqor import log as limits
from critiqor.errors import CritiqorError
from critiqor.log import Log

VALUES = [{"text": "café\u2028"}, {"n": 2}]
LAYOUTS = {
    "lines": "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in VALUES),
    "array": json.dumps(VALUES),
    "indented array": json.dumps(VALUES, indent=2),
    "array with an item to a line": "[\n" + ",\n".join(map(json.dumps, VALUES)) + "\n]",
    "documents": "\n".join(json.dumps(value, indent=2) for value in VALUES),
}
SAVED = {
    "plain": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF and blank lines": lambda text: f"\n{text}".replace("\n", "\r\n\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
}


def read(tmp_path, content):
    (path := tmp_path / "log").write_bytes(content)
    log = Log(path)
    return [(record.ref, record.value) for record in log.records()], log.unreadable


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", SAVED)
def test_any_layout_saved_in_any_way_reads_the_same(tmp_path, layout, saved):
    records, unreadable = read(tmp_path, SAVED[saved](LAYOUTS[layout]))
    assert ([value for _, value in records], unreadable) == (VALUES, 0)


def test_damaged_lines_are_counted_and_shift_no_line_number(tmp_path):
    deep = b'{"a":' + b"[" * 100_000
    assert read(tmp_path, b'{"cut\n{"n": 1}\n\n42\n' + deep + b'\n{"n": 2}\n{"n":') == (
        [(2, {"n": 1}), (6, {"n": 2})],
        4,
    )


def test_an_array_that_was_cut_short_keeps_its_whole_items(tmp_path):
    assert read(tmp_path, b'[{"n": 1}, {"n": 2}, {"n"') == ([(0, {"n": 1}), (1, {"n": 2})], 1)


def test_an_overlong_line_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_LINE", 2**18)
    assert read(tmp_path, b'{"n": 1}\n{"x": "' + b"x" * 2**20 + b'"}\n{"n": 2}') == (
        [(1, {"n": 1}), (3, {"n": 2})],
        1,
    )


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        (None, b'{\n"a": [1,\n', "not valid JSON"),
        (None, b"[" * 100_000, "nested too deeply"),
        (None, gzip.compress(b"{}\n" * 100)[:-12], "cannot be decompressed"),
        ("LONGEST_LINE", gzip.compress(b"\0" * 2**24), "expands to over"),
        ("LARGEST_DOCUMENT", b"[" + b"{}," * 2**20, "one JSON document of over"),
        ("LARGEST_FILE", b"{}\n" * 2**20, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_reading_is_refused_with_the_cause(tmp_path, monkeypatch, limit, content, message):
    if limit:
        monkeypatch.setattr(limits, limit, 2**20)
    with pytest.raises(CritiqorError, match=message):
        read(tmp_path, content)
