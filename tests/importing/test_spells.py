import os

import pytest

from critiqor.files import MOST_UNFLUSHED, flushing_together, write_atomically
from critiqor.importing.spells import in_spells
from tests.importing.logs import ClaudeLines, diagnosed, write_lines


def test_each_run_is_on_the_disk_by_the_end_of_its_import_with_few_files_open(tmp_path, store, monkeypatch):
    flushed, descriptors = set(), []

    def fsync(file):
        descriptors.append(file if isinstance(file, int) else file.fileno())
        flushed.add(os.fstat(descriptors[-1]).st_ino)

    for number in range(3 * MOST_UNFLUSHED):
        write_lines(
            tmp_path / f"logs/s{number}.jsonl", ClaudeLines(f"s{number}").user(f"Task {number}").lines
        )
    monkeypatch.setattr(os, "fsync", fsync)
    assert len(diagnosed(store, tmp_path / "logs")) == 3 * MOST_UNFLUSHED
    for run in store.all():
        assert {
            path.stat().st_ino for path in (run.info_path, run.session_path, run.diagnosis_path)
        } <= flushed
    assert len(set(descriptors)) < 3 * MOST_UNFLUSHED


def test_a_file_is_replaced_only_by_one_that_is_on_the_disk(tmp_path, monkeypatch):
    path, held_at_each_flush = tmp_path / "events.jsonl", []
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", lambda file: held_at_each_flush.append(path.read_text()))
    with flushing_together():
        write_atomically(path, "new")
    assert held_at_each_flush == ["old"]


def test_what_was_done_before_a_failure_is_still_given():
    def work():
        yield from range(3)
        raise OSError("the disk is full")

    given = []
    with pytest.raises(OSError, match="full"):
        given.extend(in_spells(work()))
    assert given == [0, 1, 2]
