import pytest

from tests.importing.logs import events_in, write_lines

NOON = 1_767_614_400
CLEAN = {"type": "tool_output", "time": NOON, "call_id": "1", "status": "error"}


@pytest.mark.parametrize(
    "respelled",
    [
        {"time": NOON * 1000},
        {"time": NOON * 10**9},
        {"time": "2026-01-05T13:00:00+01:00"},
        {"time": None, "timestamp": "2026-01-05 12:00:00"},
        {"type": "TOOL_OUTPUT", "status": " Error"},
        {"call_id": 1, "text": None},
    ],
    ids=str,
)
def test_an_event_written_by_hand_reads_like_a_clean_one(tmp_path, respelled):
    clean = events_in(write_lines(tmp_path / "clean.jsonl", [CLEAN]))
    assert events_in(write_lines(tmp_path / "events.jsonl", [CLEAN | respelled])) == clean


def test_times_may_count_from_zero_and_one_that_cannot_be_read_is_unknown(tmp_path):
    path = write_lines(tmp_path / "events.jsonl", [CLEAN | {"time": time} for time in (0, 1.5, "soon")])
    assert [event.time for event in events_in(path)] == [0, 1.5, None]
