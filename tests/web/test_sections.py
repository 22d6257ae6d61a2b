import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from critiqor.runs.evaluations import Evaluation, store_evaluations
from critiqor.testing import Trace
from tests.support.dashboards import faulty, fixing, put_right
from tests.support.stories import OPENCLAW, finalized, healthy, looping
from tests.web.pages import figure, go_to, region, rows, visit

pytestmark = pytest.mark.real("chromium")


def test_the_overview_leads_with_the_answer_and_the_proof_is_one_click_away(page, server, store):
    diagnosis = finalized(store, faulty()).diagnosis()
    visit(page, server)
    verdict = region(page, "Verdict")
    expect(verdict.get_by_role("img")).to_have_accessible_name(f"Trust score {diagnosis.trust_score} of 100")
    expect(verdict).to_contain_text("Unsafe for production")
    expect(verdict).to_contain_text(diagnosis.primary_diagnosis.replace("`", ""))
    expect(verdict).to_contain_text(diagnosis.recommended_action.replace("`", ""))
    expect(region(page, "Where the points went")).to_contain_text(f"−{100 - diagnosis.trust_score}")
    page.get_by_role("link", name="See the evidence").click()
    expect(region(page, "Event detail")).to_contain_text("command: npm test")
    page.go_back()
    expect(verdict).to_be_visible()


def test_the_outcome_leads_and_each_line_of_its_receipt_opens_the_evidence(page, server, store):
    finalized(store, fixing(tested=True))
    finalized(store, fixing(tested=False))
    verdict, receipt = region(page, "Verdict"), region(page, "Receipt")
    visit(page, server)
    expect(verdict.get_by_role("heading")).to_have_text("Finished, with proof")
    expect(verdict).to_contain_text("Safe to deploy")
    expect(receipt.get_by_role("listitem")).to_contain_text(["cart.py", "Passed pytest", "Backed"])
    receipt.get_by_role("list", name="Checks after the last change").get_by_role("link").click()
    expect(region(page, "Event detail")).to_contain_text("3 passed")
    visit(page, server, "run_id=run_002")
    expect(verdict.get_by_role("heading")).to_have_text("Changed, without proof")
    expect(receipt).to_contain_text("None was run.")
    expect(receipt).to_contain_text("Unbacked All tests pass.")
    receipt.get_by_role("link", name="cart.py").click()
    expect(region(page, "Event detail")).to_contain_text("new_string: b")


def test_proof_of_the_last_task_does_not_headline_a_session_that_went_wrong(page, server, store):
    finalized(store, [*looping().reply("It is not there."), *fixing(tested=True)])
    visit(page, server)
    expect(region(page, "Verdict").get_by_role("heading")).to_have_text("Finished, but with faults")


def test_a_run_that_ended_clean_still_shows_what_the_guard_said(page, server, store):
    finalized(store, put_right())
    visit(page, server)
    expect(region(page, "Verdict")).to_contain_text("Finished, with proof")
    expect(region(page, "What the guard did").get_by_role("listitem")).to_contain_text(
        "It sent a reply backThe agent put it rightNo test ran after your last edit."
    )


def test_a_run_stored_without_an_outcome_opens_unchanged(page, server, store):
    shutil.copytree(Path(__file__).parent.parent / "promises/stored/0.2.0/runs", store.root)
    stored = store.latest().diagnosis_path.read_bytes()
    visit(page, server)
    expect(region(page, "Verdict").get_by_role("heading")).to_have_text("This run went wrong")
    expect(region(page, "Receipt")).to_have_count(0)
    assert store.latest().diagnosis_path.read_bytes() == stored


def test_a_healthy_run_is_calm_and_an_empty_one_is_not_called_healthy(page, server, store):
    finalized(store, healthy())
    finalized(store, Trace())
    visit(page, server)
    expect(region(page, "Verdict")).to_contain_text("No fault seen; the answer itself was not checked")
    expect(page.get_by_text("safe to deploy")).to_have_count(0)
    expect(page.locator(".bad, .warn")).to_have_count(0)
    expect(page).to_have_title("run_001 · Overview · Critiqor")
    expect(region(page, "What was checked")).to_contain_text("Infinite tool loopNo sign of it")
    expect(region(page, "What was checked")).to_contain_text("Memory degradationLittle to go on")
    visit(page, server, "run_id=run_002")
    expect(region(page, "Verdict")).to_contain_text("Insufficient evidence")
    expect(figure(page, "Cost")).to_have_text("Unknown")
    expect(page.locator(".good")).to_have_count(0)


def test_a_finding_has_an_address_links_to_evidence_and_a_fix_to_copy(page, server, store):
    finding = finalized(store, faulty()).diagnosis().findings[1]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(page, server, f"run_id=run_001&finding={finding.id}")
    card = page.locator("article.selected")
    card.get_by_role("button", name="Copy fix").click()
    expect(card).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == finding.fix
    card.get_by_role("link", name=f"Event {finding.evidence[-1]}").click()
    expect(region(page, "Event detail")).to_contain_text("Done. All tests pass.")


def test_the_graph_marks_the_root_cause_and_leads_to_it(page, server, store):
    diagnosis = finalized(store, faulty()).diagnosis()
    visit(page, server, "run_id=run_001&view=why")
    graph = region(page, "Causal graph")
    expect(graph.get_by_role("link")).to_have_count(len(diagnosis.causal_graph.nodes))
    expect(graph.locator("svg > path")).to_have_count(len(diagnosis.causal_graph.edges))
    sentences = region(page, "In plain words").get_by_role("listitem")
    expect(sentences).to_have_count(len(diagnosis.failures[0].causal_chain))
    graph.get_by_role("link", name="Root cause").click()
    expect(page).to_have_url(re.compile(f"event={diagnosis.root_cause.event}$"))


def test_cost(page, server, store):
    finalized(store, faulty())
    finalized(store, Trace().user("Hi").usage(model="home-made").reply("Hello"))
    visit(page, server, "run_id=run_001&view=cost")
    expect(figure(page, "Cost")).to_have_text("$0.36")
    expect(figure(page, "Cache hit rate")).to_have_text("75%")
    expect(figure(page, "Duplicate calls")).to_have_text("13")
    expect(region(page, "By agent")).to_contain_text("Sub-agent 1$0.02")
    for title in ("Waste for each finding", "What fills the context", "By tool", "By model", "By trigger"):
        expect(region(page, title)).to_be_visible()
    chart = region(page, "Over time")
    expect(chart).to_contain_text("Tool loop")
    chart.get_by_role("button", name="Context").click()
    chart.locator(".u-over").hover()
    expect(chart).to_contain_text("4,000 at")
    visit(page, server, "run_id=run_002&view=cost")
    expect(figure(page, "Cost")).to_have_text("Unknown")
    expect(page.get_by_text("No price is known for home-made")).to_be_visible()


def test_benchmarks_name_the_population_and_invent_nothing(page, server, store):
    for run in (*[healthy()] * 5, faulty()):
        finalized(store, run)
    visit(page, server, "run_id=run_003&view=benchmarks")
    expect(page.get_by_text("2 earlier runs in this runs folder; a comparison needs 5.")).to_be_visible()
    expect(figure(page, "Percentile")).to_have_text("Unknown")
    expect(region(page, "Side by side").get_by_role("link")).to_have_text("run_002")
    visit(page, server, "run_id=run_006&view=benchmarks")
    expect(page.get_by_text("Compared with 5 earlier runs in this runs folder.")).to_be_visible()
    expect(figure(page, "Percentile")).to_have_text("0")
    expect(region(page, "Trust score by run")).to_be_visible()
    page.get_by_role("combobox", name="Run to compare with").select_option("run_002")
    expect(region(page, "Side by side").get_by_role("link")).to_have_text("run_002")
    expect(page.get_by_role("row", name="Cost")).to_have_text("Cost (differs)$0.36$0.02")


def test_visibility_is_private_until_changed_and_is_stored_with_the_run(page, server, store):
    folder = finalized(store, healthy())
    visit(page, server)
    go_to(page, "Trust & Privacy")
    expect(region(page, "Where it is")).to_contain_text(str(folder.path))
    expect(page.get_by_role("radio", name="Private")).to_be_checked()
    page.get_by_role("radio", name="Anonymous").check()
    expect(page.get_by_text("Saved")).to_be_visible()
    assert folder.info().visibility == "anonymous"


def test_backticks_in_a_command_stay_in_the_verdict(page, server, store):
    run = Trace().user("Tag it")
    finalized(
        store, run.tool("exec", {"command": "git tag `date +%F`"}, returns="Error", exit_code=1, times=9)
    )
    visit(page, server)
    expect(region(page, "Verdict").get_by_text("git tag `date +%F`", exact=True).first).to_be_visible()


def test_any_run_can_be_picked_to_compare_with_and_what_differs_is_marked(page, server, store):
    finalized(store, faulty())
    for _ in range(60):
        store.create(OPENCLAW)
    finalized(store, healthy())
    visit(page, server, "run_id=run_062&view=benchmarks")
    expect(region(page, "Side by side")).to_contain_text("The list offers 49 of 61 other runs.")
    page.get_by_role("searchbox", name="Find a run").fill("checkout")
    page.get_by_role("combobox", name="Run to compare with").select_option("run_001")
    expect(page.get_by_role("row", name="Cost")).to_have_text("Cost (differs)$0.02$0.36")
    visit(page, server, "run_id=run_062&view=benchmarks&compare=run_062")
    expect(page.get_by_role("row", name="Cost")).to_have_text("Cost$0.02$0.02")


def test_an_evaluation_of_other_evidence_is_marked_as_out_of_date(page, server, store):
    earlier = Evaluation(evaluator="goal_success", status="passed", conversation_sha256="of a shorter run")
    store_evaluations(finalized(store, healthy()), [earlier])
    visit(page, server)
    expect(region(page, "Evaluations")).to_contain_text("Out of date · PassedThe run has changed since")


def test_evaluations_and_the_verdicts_of_critic_guard_and_budget(page, server, store):
    run = healthy().state("critic_verdict", attempt=1, score=4, passed=False, suggestion="Cite a source")
    run.state("critic_verdict", attempt=2, score=None)
    run.state("budget_warning", summary="It has spent $4 of $5.").state(
        "guard_blocked", reason="A loop", dry_run=True
    )
    unjudged = Evaluation(evaluator="goal_success", status="not_judged", reason="The judge timed out.")
    store_evaluations(finalized(store, run), [unjudged])
    visit(page, server)
    expect(region(page, "Evaluations")).to_contain_text("Goal successNot judgedThe judge timed out.")
    go_to(page, "Evidence")
    expect(rows(page)).to_contain_text(
        ["4 of 10 · Cite a source", "not judged", "$4 of $5", "dry run · A loop"]
    )


def test_bad_addresses_are_explained(page, server, store):
    finalized(store, healthy())
    page.requests_may_fail = True
    visit(page, server, "run_id=run_404")
    expect(page.get_by_text("No run named run_404")).to_be_visible()
    visit(page, server, "run_id=run_001&view=constructor&event=e999")
    expect(region(page, "Event detail")).to_contain_text("run_001 has no event e999.")
    for query in ("view=history&sort=bogus", "run_id=run_001&view=evidence&kind=bogus"):
        visit(page, server, query)
        expect(page.get_by_text("Input should be")).to_be_visible()
        page.get_by_role("button", name="Clear").click()
        expect(page.get_by_role("main").get_by_role("link", name="What is in notes.txt?")).to_be_visible()


def test_the_chosen_theme_outlasts_a_reload(page, server):
    visit(page, server, "")
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
