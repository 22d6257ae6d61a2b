import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Event,
    Finding,
    MemoryUse,
    Run,
    Series,
    Severity,
    Withdrawal,
    excerpt,
    regex,
)

_REASON = regex(r'"error": ?"([^"]{1,200})')
_BAD_CALL = regex(
    r"validation failed|invalid (?:argument|param|input)|required (?:property|param)", re.IGNORECASE
)
_TRANSIENT = regex(r"timed? ?out|429|rate.?limit", re.IGNORECASE)


@dataclass
class RecallDown(Detector):
    """Memory search is disabled, unavailable or timing out.

    Why it matters: the failure looks like an empty result, so the agent answers as if nothing had ever been
    stored.

    Example: a search returns `{"results": [], "disabled": true, "error": "no API key"}`.

    Not this: one timeout followed by a search that works, or an empty answer with no error.

    Fix: repair the search backend.
    """

    failures: int = 3
    """How many failures in a row are an outage, which is high while it lasts and low afterwards."""

    _failed: Series[Event] = field(default_factory=Series, init=False)
    _reason: str = field(default="", init=False)

    def observe(self, use: MemoryUse, run: Run) -> Iterator[Finding | Withdrawal]:
        failed, text = self._failed, use.text[:2000]
        if use.action == "search" and use.result == "failed" and not _BAD_CALL.search(text):
            failed.add(use.events[-1])
            self._reason = excerpt(found[1] if (found := _REASON.search(text)) else text, 120)
            is_blip = failed.count == 1 and _TRANSIENT.search(text)
            yield self._finding(
                "high" if failed.count >= self.failures else "low" if is_blip else "medium", run
            )
        elif use.action == "search" and use.result != "failed" and failed:
            has_lasted = failed.count >= self.failures
            yield self._finding("low", run, " It then recovered.") if has_lasted else Withdrawal(failed.key)
            failed.clear()

    def _finding(self, severity: Severity, run: Run, ending: str = "") -> Finding:
        failed, reason = self._failed, f" ({self._reason})" if self._reason else ""
        how_often = f" {failed.count:,} times" if failed.count > 1 else ""
        return Finding(
            key=failed.key,
            mode="memory_degradation",
            severity=severity,
            summary=f"Memory search failed{how_often}{reason}, so it gave nothing of what was "
            f"stored.{ending}",
            evidence=failed.events,
            chain=[Cause(failed.first, f"Memory search was not available{reason}.")],
            fix=run.profile.fix(
                "recall_down", "Repair the backend, and have the agent say when it cannot search."
            ),
        )
