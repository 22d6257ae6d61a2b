from critiqor.events import Message
from critiqor.live import backlog
from critiqor.runs.evidence import read_lines
from critiqor.runs.normalizer import Normalizer, event_line


def test_past_its_limit_a_backlog_leaves_one_gap_and_then_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_BYTES", 1)
    path = tmp_path / "absent/events.jsonl"
    waiting = backlog.Backlog(path)
    for text in "abcd":
        if text == "d":
            path.parent.mkdir()
            assert waiting.write() == [1, 0]
        waiting.add(event_line(Message(role="user", text=text)), 1)
        waiting.write()
    told = [getattr(event, "text", None) or event.state for event in read_lines(path, Normalizer())]
    assert told == ["a", "capture_gap", "d"]
