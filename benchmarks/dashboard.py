"""The dashboard in Chromium, on a long run and on a full runs folder. Each server starts cold."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.figures import report
from benchmarks.workload import recorded_run
from critiqor.runs.finalize import finalize
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.runs.summary import summarize, summary_path
from critiqor.settings import Settings
from tests import parts
from tests.support.program import serving

SCROLL_JUMPS = 20
FROZEN_MS = 200

_WATCH_LONG_TASKS = """
window.longestTask = 0;
new PerformanceObserver((tasks) => {
  for (const task of tasks.getEntries()) window.longestTask = Math.max(window.longestTask, task.duration);
}).observe({ type: "longtask" });
"""
_ROW_IN_VIEW = """() => {
  const { left, top } = document.querySelector(".scroller").getBoundingClientRect();
  return document.elementFromPoint(left + 20, top + 20).closest(".row");
}"""


@contextmanager
def opened(browser: Browser, store: RunStore) -> Iterator[tuple[Page, str]]:
    with serving("dashboard", "run_001", cwd=store.root.parent) as (_, origin, _), browser.new_page() as page:
        page.set_default_timeout(600_000)
        yield page, origin


def seconds_until(page: Page, condition: str, action: Callable[..., object], *args: object) -> float:
    """From the action to the first frame in which the condition holds."""
    start = perf_counter()
    action(*args)
    page.wait_for_function(condition)
    return perf_counter() - start


def showing(selector: str, text: str = "") -> str:
    return f"() => document.querySelector({selector!r})?.textContent.includes({text!r})"


def long_run(browser: Browser, store: RunStore, events: int) -> None:
    finalize(recorded_run(store, events), Settings())
    with opened(browser, store) as (page, origin):
        drawn = seconds_until(page, showing(".verdict"), page.goto, f"{origin}/?run_id=run_001")
        report(f"Overview drawn, {events:,} events", drawn, "s", at_most=1)
        page.evaluate(_WATCH_LONG_TASKS)
        first = seconds_until(page, showing(".row"), page.click, "nav a[href$=evidence]")
        report("Evidence: first rows", first, "s")
        rest = seconds_until(page, showing(".row-list footer", " rows"), lambda: None)
        report("Evidence: all of it searchable", first + rest, "s")
        jump = partial(
            page.eval_on_selector, ".scroller", "(list, share) => list.scrollTop = share * list.scrollHeight"
        )
        shares = [step / SCROLL_JUMPS for step in range(1, SCROLL_JUMPS + 1)]
        jumps = [seconds_until(page, _ROW_IN_VIEW, jump, share) for share in shares]
        report("Evidence: slowest jump of the scroll bar", 1000 * max(jumps), "ms")
        found = showing(".row", "make part40")
        report(
            "Evidence: a search", seconds_until(page, found, page.fill, "[type=search]", "make part40"), "s"
        )
        report(
            "Evidence: longest freeze (0 is under 50 ms)",
            page.evaluate("longestTask"),
            "ms",
            at_most=FROZEN_MS,
        )


def many_runs(browser: Browser, store: RunStore, runs: int) -> None:
    """The list reads only each run's summary, so the runs after the first are given no evidence."""
    first = recorded_run(store, 2000)
    finalize(first, Settings())
    summary = summarize(first)
    for number in range(2, runs + 1):
        folder = RunFolder(store.root / f"run_{number:03d}")
        folder.path.mkdir()
        folder.diagnosis_path.hardlink_to(first.diagnosis_path)
        summary_path(folder).write_text(summary.model_copy(update={"run_id": folder.id}).model_dump_json())
    with opened(browser, store) as (page, origin):
        drawn = seconds_until(page, showing(".runs tbody"), page.goto, f"{origin}/?view=history")
        report(f"Run History opened, {runs:,} runs", drawn, "s", at_most=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5000)
    sizes = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=parts.find("chromium"))
        long_run(browser, RunStore(Path(scratch, "long", "runs")), sizes.events)
        many_runs(browser, RunStore(Path(scratch, "many", "runs")), sizes.runs)


if __name__ == "__main__":
    main()
