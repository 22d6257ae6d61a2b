import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    MemoryEvent,
    Run,
    Severity,
    Step,
    Trail,
    Withdrawal,
    excerpt,
)
from critiqor_detectors.signs.memory import MemoryUses

_REASON = re.compile(r'"error": ?"([^"]{1,200})')
_BAD_CALL = re.compile(
    r"validation failed|invalid (?:argument|param|input)|required (?:property|param)", re.IGNORECASE
)
_TRANSIENT = re.compile(r"timed? ?out|429|rate.?limit", re.IGNORECASE)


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

    _uses: MemoryUses = field(default_factory=MemoryUses, init=False)
    _trail: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _reason: str = field(default="", init=False)

    def observe(self, event: MemoryEvent | Step, run: Run) -> Iterator[Finding | Withdrawal]:
        use = self._uses.read(event)
        if use is None or use.facts.action != "search":
            return
        if use.facts.status in ("unavailable", "error"):
            text = use.facts.text[:2000]
            if _BAD_CALL.search(text):
                return
            self._trail.add(use.events[-1])
            self._count += 1
            self._reason = excerpt(match[1] if (match := _REASON.search(text)) else text, 120)
            blip = self._count == 1 and _TRANSIENT.search(text)
            yield self._finding("high" if self._count >= self.failures else "low" if blip else "medium", run)
        elif self._count:
            lasted = self._count >= self.failures
            yield (
                self._finding("low", run, " It then recovered.") if lasted else Withdrawal(self._trail[0].id)
            )
            self._trail, self._count = Trail(), 0

    def _finding(self, severity: Severity, run: Run, ending: str = "") -> Finding:
        reason = f" ({self._reason})" if self._reason else ""
        how_often = f" {self._count:,} times" if self._count > 1 else ""
        return Finding(
            key=self._trail[0].id,
            mode="memory_degradation",
            severity=severity,
            summary=(
                f"Memory search failed{how_often}{reason}, so it gave the agent nothing "
                f"of what was stored.{ending}"
            ),
            evidence=self._trail,
            chain=[Cause(self._trail[0], f"Memory search was not available{reason}.")],
            fix=run.profile.fix(
                "recall_down",
                (f"Repair the memory backend{reason}, and have the agent say so when it cannot search."),
            ),
        )
