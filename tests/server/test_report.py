import json
import re

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from critiqor import events
from critiqor.diagnosis import Diagnosis, Source
from critiqor.runs.evaluations import Evaluation, store_evaluations
from critiqor.runs.finalize import finalize
from critiqor.server.report import contents
from critiqor.server.report.export import export
from critiqor.server.report.markdown import render_markdown
from critiqor.settings import Settings
from critiqor.testing import Trace, diagnose
from tests.support.dashboards import ESCAPES_SPELLED, MARKUP, faulty, fixing, put_right, unruly
from tests.support.program import PROGRAM, critiqor
from tests.support.stories import OPENCLAW, finalized, healthy, looping

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
OUR_HEADING = re.compile(r"(?:\x1b\[3[13]m)?\x1b\[1m([^\x1b]*)\x1b\[0m")
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_show_prints_the_diagnosis_of_the_latest_run(store, tmp_path):
    finalized(store, healthy())
    diagnosis = finalized(store, faulty()).diagnosis()
    shown = critiqor("show", cwd=tmp_path).stdout
    assert shown.startswith(f"run_002: failed, trust {diagnosis.trust_score}/100, unsafe for production\n")
    for finding in diagnosis.findings:
        assert finding.summary in shown
        assert finding.fix in shown
    assert Diagnosis.model_validate_json(critiqor("show", "--json", cwd=tmp_path).stdout) == diagnosis


def test_markdown_leads_with_the_outcome_and_its_receipt(store):
    proven = export(finalized(store, fixing(tested=True)), Settings(), "markdown")
    assert proven.startswith("# run_001: verified, trust 100/100, safe to deploy\n\nAfter the last change")
    for line in ("**Changed:** `cart.py` (e", "**Check:** `pytest` passed", '**Backed:** "All tests pass."'):
        assert f"\n- {line}" in proven
    unproven = export(finalized(store, fixing(tested=False)), Settings(), "markdown")
    assert "**Check:** none after the last change\n- **Unbacked:**" in unproven
    guarded = export(finalized(store, put_right()), Settings(), "markdown")
    assert 'sent the reply back, and the agent put it right. The guard said: "No test ran' in guarded
    answered = export(finalized(store, healthy()), Settings(), "markdown")
    assert answered.splitlines()[0].endswith("no fault seen; the answer itself was not checked")


def test_an_open_run_is_shown_and_stays_open(store, tmp_path):
    folder = store.create(OPENCLAW, events=looping())
    assert "(not finalized)" in critiqor("show", "run_001", cwd=tmp_path).stdout
    assert not folder.sealed


def test_at_a_terminal_escapes_are_spelled_out_and_html_goes_to_a_file(store, tmp_path):
    finalized(store, unruly())
    show = pexpect.spawn(PROGRAM[0], [*PROGRAM[1:], "show"], cwd=tmp_path, dimensions=(50, 200), timeout=120)
    shown = show.read().decode().replace("\r\n", "\n")
    assert ESCAPES_SPELLED in shown
    assert not CONTROL.search(OUR_HEADING.sub(r"\1", shown))
    report = pexpect.spawn(PROGRAM[0], [*PROGRAM[1:], "report"], cwd=tmp_path, timeout=120)
    assert report.read().startswith(b"Report saved: run_001.html")
    assert (tmp_path / "run_001.html").read_text().startswith("<!doctype html>")


@pytest.mark.parametrize("form", ["markdown", "json"])
def test_text_reports_hold_no_control_characters(store, form):
    assert not CONTROL.search(export(finalized(store, unruly()), Settings(), form))


def test_markup_stays_text_in_markdown(store):
    page = MARKDOWN.render(export(finalized(store, unruly()), Settings(), "markdown"))
    assert "<img" not in page
    assert MARKUP.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;") in page


PIECES = [*"`*_[]()<>!#-+|~\\&=.\n ", "a", "1", "<b>", "```", "&amp;", "](x)", "http://x"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_adds_anything_but_code_to_markdown(text):
    def structure(summary):
        tokens = MARKDOWN.parse(
            render_markdown(healthy_run.model_copy(update={"executive_summary": summary}))
        )
        kinds = (part.type for token in tokens for part in [token, *(token.children or [])])
        return [kind for kind in kinds if kind not in ("text", "code_inline")]

    healthy_run = diagnose(healthy())
    assert structure(f"{text} end") == structure("plain")


@pytest.mark.parametrize("form", ["html", "markdown", "json"])
def test_no_content_leaves_out_everything_that_was_written(store, form):
    mark = "zanzibar"
    run = Trace().session(mark).user(mark).add(events.Message(role="system", text=mark, job=mark, turn=mark))
    run.add(events.MemoryEvent(action="search", query=mark, path=mark, text=mark, status="error"))
    run.add(events.ErrorEvent(message=mark)).add(events.RetryEvent(reason=mark)).compaction(mark)
    run.state("capture_gap", reason=mark).state("critic_verdict", suggestion=mark).state(f"named {mark}")
    run.session(f"{mark}-2", parent=mark)
    run.session(mark).tool("edit", {"path": f"{mark}.py", "old_string": "a", "new_string": "b"})
    run.tool("exec", {"command": f"pytest {mark}"}, returns=f"FAILED {mark}\n1 failed in 0.1s", exit_code=1)
    for _ in range(8):
        run.usage().tool("exec", {"command": mark, mark: 1}, returns=f"Error: {mark}", exit_code=1)
    folder = store.create(Source(path=f"/{mark}.jsonl"), events=run.reply(f"Done, {mark} passes."))
    finalize(folder, Settings())
    store_evaluations(folder, [Evaluation(evaluator="faithfulness", status="failed", reason=mark)])
    assert mark in export(folder, Settings(), form)
    bare = export(folder, Settings(), form, content=False)
    assert mark not in bare
    assert str(store.root) not in bare
    assert "The same calls keep getting the same results" in bare


def test_a_report_that_must_leave_rows_out_keeps_the_cited_ones(store, monkeypatch):
    monkeypatch.setattr(contents, "MOST_EVIDENCE_BYTES", 2000)
    folder = finalized(store, faulty())
    report = contents.report_of(folder, folder.diagnosis())
    kept = {event for detail in report.rows for event in detail.row.events}
    assert kept > set(folder.diagnosis().failures[0].observed_evidence)
    assert len(report.rows) + report.omitted_rows == 38
    assert report.omitted_rows > 0


def test_the_format_follows_the_output_name_and_bad_names_are_refused(store, tmp_path):
    folder = finalized(store, faulty())
    assert critiqor("report", "-o", "out.JSON", cwd=tmp_path).returncode == 0
    assert json.loads((tmp_path / "out.JSON").read_text())["run_id"] == "run_001"
    evidence = folder.session_path.read_bytes()
    for output, reason in [("missing/out.html", "no folder"), (folder.session_path, "part of a stored run")]:
        refused = critiqor("report", "-o", output, cwd=tmp_path)
        assert refused.returncode == 2
        assert reason in refused.stderr
    assert folder.session_path.read_bytes() == evidence
