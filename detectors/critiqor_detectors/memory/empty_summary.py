import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Message,
    Run,
    Step,
    Trail,
    counted,
    excerpt,
)
from critiqor_detectors.signs.words import terms

_PLACEHOLDER = re.compile(
    r"(?:none|n/a|nothing|unknown|empty|tbd|null|undefined)(?: \w{1,12}){0,3}$|no (?:prior|previous)"
    r" (?:history|context)"
    r"|(?:there (?:is|was) )?no (?:conversation|summary|messages|content)\b|context contained \d"
    r"|.{0,60}(?:summary (?:is )?(?:unavailable|not available)|conversation (?:is|was|appears to be) empty"
    r"|(?:unable|failed) to (?:summari|generate (?:a )?summary))|done$|in progress$|blocked$"
)
_NOTHING_TO_SUMMARISE = re.compile(
    r"(?:conversation|history|transcript)(?: \w{1,12}){0,4} (?:empty|blank)\b|nothing to summari"
    r"|empty (?:conversation|transcript)|(?:no|any) (?:\w{1,12} ){0,2}(?:conversation|messages)\b"
)
LONGEST_THIN_SUMMARY = 60
LONGEST_FILLER = 600
FEWEST_KEPT = 3
"""A summary that holds this many of the user's words has kept something."""
_HEADINGS = terms(
    "goal constraints preferences progress done blocked key decisions next steps critical context open todos"
    " rules pending user asks exact identifiers none summary history messages conversation instructions"
)


@dataclass
class EmptySummary(Detector):
    """A compaction replaced the conversation with a placeholder or bare headings.

    Why it matters: the task, the decisions and every identifier are gone, and the agent carries on as if
    they had never been said.

    Example: 140,000 tokens of history become "No prior history."

    Not this: a short summary that keeps the task, or a source that does not record summaries.

    Fix: restate the task and let a capable model write summaries.
    """

    history_events: int = 6
    """How many messages and steps make a history worth summarising."""
    history_tokens: int = 5000
    """The same, for a compaction that reports its size."""

    _seen: int = field(default=0, init=False)
    _requests: Trail = field(default_factory=Trail, init=False)
    _first: ContextEvent | None = field(default=None, init=False)
    _count: int = field(default=0, init=False)

    def observe(self, event: ContextEvent | Message | Step, run: Run) -> Iterator[Finding]:
        if type(event) is not ContextEvent:
            self._seen += 1
            if type(event) is Message and event.role == "user":
                self._requests.add(event)
        elif event.action != "prompt":
            if (
                event.action == "compaction"
                and self._had_history(event)
                and self._is_empty(event.summary, run)
            ):
                yield self._finding(event, run)
            self._seen = 0

    def _had_history(self, compaction: ContextEvent) -> bool:
        return (
            max(self._seen, compaction.messages or 0) >= self.history_events
            or (compaction.tokens_before or 0) >= self.history_tokens
        )

    def _is_empty(self, summary: str | None, run: Run) -> bool:
        if summary is None:
            return False
        written = _written_part(summary, run)
        substance = " ".join(_substance(written))
        if len(substance) > LONGEST_FILLER:
            return False
        requests = (terms(request.text) for request in self._requests if isinstance(request, Message))
        asked = frozenset[str]().union(*requests)
        if len(terms(written) & asked - _HEADINGS) >= FEWEST_KEPT:
            return False
        if not substance or _saw_nothing(summary):
            return True
        is_thin = len(substance) <= LONGEST_THIN_SUMMARY and substance.isascii()
        return is_thin and bool(asked) and asked.isdisjoint(terms(substance))

    def _finding(self, compaction: ContextEvent, run: Run) -> Finding:
        # Each cites the first, so that together they are one incident.
        self._first = self._first or compaction
        self._count += 1
        history = (
            f"{counted(compaction.tokens_before, 'token')} of history"
            if compaction.tokens_before
            else "the history"
        )
        summary = compaction.summary or ""
        left = f'"{excerpt(summary)}"' if summary.strip() else "an empty summary"
        again = f" This has happened {self._count} times." if self._count > 1 else ""
        is_bare = not any(_substance(summary)) or (
            _saw_nothing(summary) and _written_part(summary, run) == summary
        )
        is_vague = any(_substance(_written_part(summary, run))) and not _saw_nothing(summary)
        return Finding(
            key=compaction.id,
            mode="memory_degradation",
            severity="high" if is_bare else "low" if is_vague else "medium",
            certainty=1 if is_bare else 0.8,
            summary=f"A compaction replaced {history} with {left}, which keeps nothing of the task.{again}",
            evidence=[compaction, self._first],
            chain=[Cause(compaction, "The history was replaced by a summary that says nothing.")],
            fix="Restate the task. "
            + run.profile.fix(
                "empty_summary",
                (
                    "Check each summary before it replaces the history, and keep the "
                    "history when summarising fails."
                ),
            ),
        )


def _written_part(summary: str, run: Run) -> str:
    for extra in run.profile.summary_extras:
        summary = summary.partition(extra)[0]
    return summary


def _saw_nothing(summary: str) -> bool:
    """The summariser opens by saying that it was given no conversation. What follows is then filler."""
    return _NOTHING_TO_SUMMARISE.search(summary[:160].lower()) is not None


def _substance(summary: str) -> Iterator[str]:
    """The lines that are neither headings nor placeholders."""
    for line in summary.lower().splitlines():
        heading = line.lstrip().startswith("#") and len(line.split()) <= 5
        label, colon, value = line.partition(":")
        text = (value if colon and len(label) < 30 else line).strip(" \t-*_#[]().")
        if text and not heading and not _PLACEHOLDER.match(text):
            yield text
