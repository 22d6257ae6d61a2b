import pytest

from critiqor.errors import CritiqorError
from critiqor.events import ToolCallEvent
from critiqor.runs import normalizer
from critiqor.runs.normalizer import Normalizer, event_line, parse_event

HELLO = b'{"v":1,"type":"message","role":"user","text":"hello"}'


def read(content):
    reader = Normalizer()
    events = [event for event, _ in reader.feed(content) + reader.close()]
    return [(event.id, event.text) for event in events], reader.unreadable


def test_a_bom_crlf_blank_lines_and_a_missing_last_newline_read_like_a_clean_file():
    assert read(b"\xef\xbb\xbf" + HELLO + b"\r\n\r\n" + HELLO) == ([("e1", "hello"), ("e3", "hello")], 0)


def test_what_javascript_writes_is_read():
    line = '{"type":"message","role":"user","text":"a\u2028b \\ud83d"}\n'.encode()
    assert read(line) == ([("e1", "a\u2028b ?")], 0)


@pytest.mark.parametrize("line", [HELLO[:20], b"[]", b'{"type":"new"}', b"\xff\x00", b"[" * 100_000])
def test_a_damaged_line_is_counted_and_shifts_no_id(line):
    assert read(line + b"\n" + HELLO + b"\n") == ([("e2", "hello")], 1)


def test_an_endless_line_is_dropped_without_being_held(monkeypatch):
    monkeypatch.setattr(normalizer, "LONGEST_LINE", 100)
    reader = Normalizer()
    assert [reader.feed(b"x" * 80) for _ in range(5)] == [[]] * 5
    assert [event.id for event, _ in reader.feed(b"\n" + HELLO + b"\n")] == ["e2"]
    assert reader.unreadable == 1


@pytest.mark.parametrize("line", [HELLO.replace(b'"v":1', b'"v":2'), b'{"v":2,"type":"from_the_future"}'])
def test_evidence_from_a_newer_version_says_so(line):
    with pytest.raises(CritiqorError, match="Upgrade Critiqor"):
        parse_event(line)


@pytest.mark.parametrize(
    "args", [{"n": float("nan")}, {(1, 2): object()}, "\ud83d", {"\ud83d": float("inf")}, b"\xff"]
)
def test_any_arguments_can_be_stored(args):
    assert parse_event(event_line(ToolCallEvent(tool="t", args=args))).tool == "t"


def test_arguments_nested_too_deeply_to_read_back_do_not_lose_the_call():
    args = []
    for _ in range(400):
        args = [args]
    assert parse_event(event_line(ToolCallEvent(tool="t", args=args))).tool == "t"
