import gzip
import json
import os

import pytest
import zstandard

from critiqor.errors import CritiqorError
from critiqor.reading.lines import LineSplitter
from critiqor.reading.log import Log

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
    monkeypatch.setattr("critiqor.reading.log.LONGEST_LINE", 2**18)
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
        ("content.EXPANSION_ALWAYS_ALLOWED", gzip.compress(b"\0" * 2**24), "expands to over"),
        ("records.LARGEST_DOCUMENT", b"[" + b"{}," * 2**20, "one JSON document of over"),
        ("content.LARGEST_FILE", b"{}\n" * 2**20, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_reading_is_refused_with_the_cause(tmp_path, monkeypatch, limit, content, message):
    if limit:
        monkeypatch.setattr(f"critiqor.reading.{limit}", 2**20)
    with pytest.raises(CritiqorError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("size", [1, 3, 7, 100])
def test_the_longest_line_is_the_same_however_the_bytes_are_chunked(size):
    content = b"1234567890\n12345678901\n\n" + b"x" * 40 + b"\nend\n"
    splitter = LineSplitter(10)
    lines = [line for at in range(0, len(content), size) for line in splitter.feed(content[at : at + size])]
    assert lines == [b"1234567890", b"overlong", b"", b"overlong", b"end"]


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_a_large_bomb_is_refused_as_early_as_a_small_one(tmp_path, monkeypatch, compress):
    monkeypatch.setattr("critiqor.reading.content.EXPANSION_ALWAYS_ALLOWED", 2**20)
    (path := tmp_path / "log").write_bytes(compress(b"\0" * 2**24) * 1000 + compress(os.urandom(2**20)))
    sizes = []
    with pytest.raises(CritiqorError, match="500 times its size"):
        sizes.extend(map(len, Log(path).chunks()))
    assert sum(sizes) < 2**27


def test_a_bad_byte_costs_one_character_and_no_line(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(
        '{"a": "café ? 日本"}\n'.encode().replace(b"?", b"\xff") + '{"a": "Müller"}'.encode("cp1252")
    )
    assert [record.value["a"] for record in Log(path).records()] == ["café \ufffd 日本", "M\ufffdller"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('{"a": 1}\n\n{"a": oops}\n7\n', "line 3: it is not JSON (Expecting value at column 7)"),
        ('{"a": 1}\n{"b": 2}\n', "line 2: it has no 'a'"),
        ('[{"a": 1},\n7]', "item 1: it is no JSON object"),
    ],
)
def test_the_notice_names_the_first_unreadable_record_and_why(tmp_path, text, first):
    (tmp_path / "log").write_text(text)
    log = Log(tmp_path / "log")
    assert list(log.convert(lambda record: [record.value["a"]])) == [1]
    assert next(log.omissions.notices()).endswith(f"left out. The first is {first}.")
