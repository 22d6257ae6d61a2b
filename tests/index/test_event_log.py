import codecs
import errno
import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from critiqor.errors import CritiqorError
from critiqor.index import AgentReliabilityIndex, schema
from critiqor.index.visibility import MEANINGS
from tests.index.payloads import run, varied_runs


def state(index):
    """Every row of every table."""
    with index.store.database.reading() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(table.select())))
            for table in schema.metadata.sorted_tables
        }


def run_count(index):
    return len(index.store.list_runs().runs)


@pytest.fixture
def log(tmp_path):
    """Holds two runs, in seven lines."""
    path = tmp_path / "events.jsonl"
    with AgentReliabilityIndex(event_log_path=path) as index:
        index.ingest_run(run())
        index.ingest_run(run(failure_causes=["loop"]))
    return path


@settings(max_examples=15)
@given(sent=varied_runs(), data=st.data())
@pytest.mark.slow
def test_replaying_the_log_rebuilds_the_same_state(new_database, sent, data):
    size = data.draw(st.integers(1, len(sent)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "events.jsonl"
        with AgentReliabilityIndex(path, database=new_database()) as first:
            for start in range(0, len(sent), size):
                receipts = first.ingestion.ingest_batch([*sent[start : start + size], sent[0], {}])
                visibility = data.draw(st.sampled_from(list(MEANINGS)))
                first.ingestion.set_visibility(
                    receipts[0].run_id, visibility, tenant_id=sent[start]["tenant_id"]
                )

            with AgentReliabilityIndex.from_event_log(path, database=new_database()) as rebuilt:
                assert len(state(rebuilt)["runs"]) == len(sent)
                assert state(rebuilt) == state(first)


@pytest.mark.slow
def test_a_log_cut_anywhere_keeps_whole_runs_and_can_go_on(log):
    content = log.read_bytes()
    first_run_ends = len(b"".join(content.splitlines(keepends=True)[:3])) - 1
    ends = [place + shift for place, byte in enumerate(content) if byte == 10 for shift in (-1, 0, 1, 9)]
    for length in [0, 5, *ends[:-1]]:
        log.write_bytes(content[:length])
        whole = (length >= first_run_ends) + (length >= len(content) - 1)

        with AgentReliabilityIndex.from_event_log(log) as index:
            assert run_count(index) == whole
            index.ingest_run(run())
        with AgentReliabilityIndex.from_event_log(log) as index:
            assert run_count(index) == whole + 1


def test_a_log_saved_by_an_editor_reads_the_same(log):
    with AgentReliabilityIndex(log) as clean:
        log.write_bytes(codecs.BOM_UTF8 + log.read_bytes().replace(b"\n", b"\r\n\r\n"))
        with AgentReliabilityIndex(log) as edited:
            assert state(edited) == state(clean)


def test_two_indexes_can_share_a_log(log):
    sent = run()
    with AgentReliabilityIndex(log) as one, AgentReliabilityIndex(log) as other:
        assert [index.ingest_run(sent).status for index in (one, other)] == ["accepted", "duplicate"]
        other.ingest_run(run())
        one.ingest_run(run())
    with AgentReliabilityIndex(log) as index:
        assert run_count(index) == 5


def test_a_log_catches_up_with_its_database(index, database, tmp_path):
    path = tmp_path / "events.jsonl"
    for _ in range(2):
        index.ingest_run(run())
        AgentReliabilityIndex(path, database=database).close()
    with AgentReliabilityIndex.from_event_log(path) as rebuilt:
        assert list(rebuilt.events) == list(index.events)


def test_the_log_of_another_index_is_refused(index, database, log):
    index.ingest_run(run())
    with pytest.raises(CritiqorError, match="different histories"):
        AgentReliabilityIndex(log, database=database)
    assert run_count(index) == 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda event: {**event, "schema_version": 2, "event_type": "New"}, "version 2.*Upgrade Critiqor"),
        (lambda event: {**event, "sequence_id": 9}, "line 4 holds event 9, not 4"),
        (lambda event: {**event, "payload": {}}, "has a damaged payload"),
        (lambda event: [event], "line 4 is not an index event"),
        (lambda event: "x" * 2**22, "line 4 is over the limit"),
    ],
)
def test_a_log_that_cannot_be_read_says_why_and_is_left_alone(log, edit, message):
    lines = log.read_text().splitlines()
    lines[3] = json.dumps(edit(json.loads(lines[3])))
    log.write_text(text := "\n".join(lines))

    with pytest.raises(CritiqorError, match=message):
        AgentReliabilityIndex(log)
    assert log.read_text() == text


def test_some_other_file_is_not_taken_for_a_torn_log(tmp_path):
    path = tmp_path / "notes.txt"
    with pytest.raises(CritiqorError, match="no event log"):
        AgentReliabilityIndex.from_event_log(path)
    with pytest.raises(CritiqorError, match="not a file"):
        AgentReliabilityIndex(tmp_path)
    path.write_text("my notes")
    with pytest.raises(CritiqorError, match="line 1"):
        AgentReliabilityIndex(path)


def test_the_first_format_always_opens(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_bytes(Path(__file__).with_name("event_log_v1.jsonl").read_bytes())
    with AgentReliabilityIndex.from_event_log(path) as index:
        agent = index.api.get_agent("coder", tenant_id=None)
    assert (agent["tenant_id"], agent["trust_score"], agent["dominant_failure"]) == ("acme", 80, "loop")


@pytest.mark.parametrize("separator", [b"\r", b""], ids=["old Mac line ends", "lines joined"])
def test_a_log_without_its_line_ends_is_not_taken_for_a_half_line_and_erased(tmp_path, separator):
    log = tmp_path / "events.jsonl"
    with AgentReliabilityIndex(log) as index:
        index.ingest_run(run())
    log.write_bytes(log.read_bytes().replace(b"\n", separator))

    with pytest.raises(CritiqorError, match="line 1 is not an index event"):
        AgentReliabilityIndex.from_event_log(log)


def test_a_log_with_no_runs_yet_can_be_reopened_and_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    AgentReliabilityIndex("~/team/events.jsonl").close()
    assert (tmp_path / "team/events.jsonl").is_file()
    with AgentReliabilityIndex.from_event_log("~/team/events.jsonl") as index:
        assert run_count(index) == 0


def test_a_full_disk_is_named_and_sending_again_completes_the_log(log, monkeypatch):
    def cut_short(descriptor):
        os.ftruncate(descriptor, os.fstat(descriptor).st_size - 300)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sent = run()
    with AgentReliabilityIndex(log) as index:
        monkeypatch.setattr(os, "fsync", cut_short)
        with pytest.raises(CritiqorError, match=r"No space.*try again"):
            index.ingest_run(sent)
        monkeypatch.undo()
        index.ingest_run(sent)
    with AgentReliabilityIndex(log) as index:
        assert run_count(index) == 3
