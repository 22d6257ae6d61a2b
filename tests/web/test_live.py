import re
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from critiqor.live.controls import control_state
from critiqor.runs.finalize import finalize
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.support.dashboards import served
from tests.support.program import serving
from tests.support.stories import OPENCLAW, finalized, healthy, looping
from tests.web.pages import figure, go_to, region, rows, visit

pytestmark = pytest.mark.real("chromium")

RECORDINGS = Path(__file__).parent.parent / "recordings"


def test_a_finding_arrives_live_and_the_same_page_shows_the_finalized_run(page, server, store):
    folder = store.create(OPENCLAW)
    server.record(folder)
    visit(page, server)
    verdict = region(page, "Verdict")
    expect(verdict).to_contain_text("Waiting for the agent")
    folder.append(healthy())
    expect(verdict).to_contain_text("Answered")
    expect(verdict).not_to_contain_text("Safe to deploy")
    expect(region(page, "Latest events")).to_contain_text("It says: milk.")
    folder.append(looping())
    expect(verdict).to_contain_text("Still at workUnsafe for production")
    expect(page).to_have_title("(1) run_001 · Overview · Critiqor")
    expect(figure(page, "Tool calls")).to_have_text("13")
    expect(region(page, "How it came about")).to_contain_text("No such file")
    finalize(folder, Settings())
    expect(page.get_by_text("Finalized", exact=True)).to_be_visible()
    expect(verdict).to_contain_text("12 times")


def test_a_live_run_whose_calls_all_fail_is_not_called_healthy(page, server, store):
    run = Trace().user("Deploy it")
    for command in ("make", "npm ci", "docker ps"):
        run.tool("exec", {"command": command}, returns=f"{command}: no", exit_code=1)
    server.record(store.create(OPENCLAW, events=run))
    visit(page, server)
    expect(region(page, "Verdict").get_by_role("heading")).to_have_text("Still at work")
    expect(page.get_by_text("3 failed")).to_be_visible()
    expect(region(page, "Verdict")).not_to_have_class(re.compile("good"))


def test_a_graver_finding_does_not_move_the_one_being_read(page, server, store):
    folder = store.create(OPENCLAW, events=looping(4))
    server.record(folder)
    visit(page, server, "run_id=run_001&view=diagnosis")
    being_read = page.get_by_role("article").filter(has_text="plan.txt")
    place = being_read.bounding_box()["y"]
    folder.append(
        Trace().session("other").user("Build").tool("make", returns="Error: no rule", exit_code=2, times=30)
    )
    expect(page.get_by_role("article")).to_have_count(2)
    assert being_read.bounding_box()["y"] == place


def test_new_events_do_not_scroll_the_list(page, server, store):
    run = Trace()
    for number in range(60):
        run.user(f"Question {number}")
    folder = store.create(OPENCLAW, events=run)
    server.record(folder)
    visit(page, server, "run_id=run_001&event=e30")
    selected = rows(page).locator("[aria-current=true]")
    expect(selected).to_be_in_viewport()
    place = selected.bounding_box()["y"]
    folder.append(run)
    expect(region(page, "Events")).to_contain_text("120 rows")
    assert selected.bounding_box()["y"] == place


def test_a_lost_connection_is_shown_and_recovers_with_what_was_missed(page, store):
    page.requests_may_fail = True
    folder = store.create(OPENCLAW, events=healthy())
    lost = page.get_by_text("Connection lost")
    with folder.recording():
        with served(store) as server:
            visit(page, server)
            expect(region(page, "Verdict")).to_contain_text("Answered")
        expect(lost).to_be_visible()
        folder.append(looping())
        with served(store, port=server.port):
            expect(lost).to_be_hidden()
            expect(figure(page, "Tool calls")).to_have_text("13")
            go_to(page, "Trust & Privacy")
            page.get_by_role("radio", name="Shared").check()
            expect(page.get_by_text("Saved")).to_be_visible()


def test_when_the_monitor_exits_the_page_names_the_next_command(page, store):
    page.requests_may_fail = True
    with served(store) as server:
        run = server.record(store.create(OPENCLAW, events=healthy()))
        with page.expect_response("**/stream?*"):
            visit(page, server)
        server.portal.call(server.supervisor.release, run)
        expect(page.get_by_text("Not finalized")).to_be_visible()
    expect(page.get_by_text("Next: critiqor finalize run_001")).to_be_visible()


def test_a_monitors_page_counts_unreadable_lines_and_says_when_ctrl_c_has_ended_it(page, tmp_path):
    page.requests_may_fail = True
    recorded = (RECORDINGS / "infinite_tool_loop.jsonl").read_bytes()
    (tmp_path / "agent.jsonl").write_bytes(recorded + b"{broken\n")
    with serving("monitor", "file", "agent.jsonl", "--live", cwd=tmp_path) as (monitor, origin, _):
        page.goto(f"{origin}/?run_id=run_001")
        expect(region(page, "Verdict")).to_contain_text("12 times")
        go_to(page, "Trust & Privacy")
        expect(figure(page, "Unreadable lines")).to_have_text("1")
        monitor.send_signal(signal.SIGINT)
        expect(page.get_by_text("the server has stopped")).to_be_visible()


def test_while_the_server_is_down_no_rows_stand_under_a_filter_that_they_do_not_meet(page, store):
    page.requests_may_fail = True
    finalized(store, looping(4))
    with served(store) as server:
        visit(page, server, "run_id=run_001&view=evidence")
        expect(rows(page).first).to_contain_text("private plan")
    expect(page.get_by_text("critiqor dashboard run_001 opens it again")).to_be_visible()
    page.get_by_role("button", name="Failed only").click()
    expect(region(page, "Events")).to_contain_text("does not answer")
    expect(rows(page)).to_have_count(0)
    with served(store, port=server.port):
        expect(rows(page)).to_have_count(4)


def test_a_finalized_run_whose_session_goes_on_is_followed_again(page, server, store):
    folder = finalized(store, healthy())
    visit(page, server, "run_id=run_001&view=evidence")
    expect(rows(page)).to_have_count(5)
    folder.unseal()
    folder.append(Trace().user("And the other file?"))
    expect(rows(page)).to_have_count(6)
    finalize(folder, Settings())
    expect(page.get_by_text("Finalized", exact=True)).to_be_visible()
    page.reload()
    expect(rows(page)).to_have_count(6)


def test_stop_and_resume(page, server, store):
    folder = store.create(OPENCLAW, events=looping())
    server.record(folder)
    visit(page, server, "run_id=run_001&view=evidence&kind=guard")
    page.get_by_role("button", name="Stop agent").click()
    expect(page.get_by_text("Stopped", exact=True)).to_be_visible()
    assert control_state(folder) == "stopped"
    page.get_by_role("button", name="Resume").click()
    expect(rows(page)).to_contain_text(["Stopped from the dashboard.", "Guard resumed"])
    assert control_state(folder) == "running"


def test_all_live_runs_update_on_one_page(page, server, store):
    folders = [store.create(OPENCLAW, events=healthy()) for _ in range(3)]
    for folder in folders:
        server.record(folder)
    visit(page, server, "view=history")
    expect(page.get_by_text("3 runs, 3 live")).to_be_visible()
    expect(page.get_by_role("table").get_by_text("Live", exact=True)).to_have_count(3)
    folders[1].append(looping())
    expect(page.get_by_role("row", name="run_002")).to_contain_text("12 times")
