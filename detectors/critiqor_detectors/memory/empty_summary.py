from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    ContextEvent,
    Detector,
    Finding,
    Message,
    Prose,
    Run,
    Series,
    Severity,
    Step,
    Trail,
    counted,
    excerpt,
    regex,
)

LONGEST_THIN_SUMMARY = 60
LONGEST_FILLER = 600
FEWEST_KEPT = 3
"""A summary that holds this many of the user's words has kept something."""

_PLACEHOLDER = regex(
    r"(?:none|n/a|nothing|unknown|empty|tbd|null|undefined)(?: \w{1,12}){0,3}$|no (?:prior|previous)"
    r" (?:history|context)"
    r"|(?:there (?:is|was) )?no (?:conversation|summary|messages|content)\b|context contained \d"
    r"|.{0,60}(?:summary (?:is )?(?:unavailable|not available)|conversation (?:is|was|appears to be) empty"
    r"|(?:unable|failed) to (?:summari|generate (?:a )?summary))|done$|in progress$|blocked$"
)
_NOTHING_TO_SUMMARISE = regex(
    r"(?:conversation|history|transcript)(?: \w{1,12}){0,4} (?:empty|blank)\b|nothing to summari"
    r"|empty (?:conversation|transcript)|(?:no|any) (?:\w{1,12} ){0,2}(?:conversation|messages)\b"
)
_HEADINGS = Prose(
    "goal constraints preferences progress done blocked key decisions next steps critical context open todos"
    " rules pending user asks exact identifiers none summary history messages conversation instructions"
).terms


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
    _empty: Series[ContextEvent] = field(default_factory=Series, init=False)

    def observe(self, event: ContextEvent | Message | Step, run: Run) -> Iterator[Finding]:
        if type(event) is not ContextEvent:
            self._seen += 1
            if event is run.request:
                self._requests.add(event)
        elif event.action != "prompt":
            seen, self._seen = max(self._seen, event.messages or 0), 0
            had_history = seen >= self.history_events or (event.tokens_before or 0) >= self.history_tokens
            if event.action == "compaction" and had_history and (severity := self._judge(event.summary, run)):
                self._empty.add(event)
                yield self._finding(event, severity, run)

    def _judge(self, summary: str | None, run: Run) -> Severity | None:
        if summary is None:
            return None
        written = summary[:20_000]
        for extra in run.profile.summary_extras:
            written = written.partition(extra)[0]
        substance = " ".join(_substance(written))
        if len(substance) > LONGEST_FILLER:
            return None
        asked = {
            term for said in self._requests if isinstance(said, Message) for term in Prose(said.text).terms
        }
        if len(Prose(written).terms & asked - _HEADINGS) >= FEWEST_KEPT:
            return None
        # When the summariser opens by saying that it was given no conversation, what follows is filler.
        if not substance or _NOTHING_TO_SUMMARISE.search(summary[:160].lower()):
            return "medium" if any(_substance(summary[len(written) :])) else "high"
        is_thin = len(substance) <= LONGEST_THIN_SUMMARY and substance.isascii()
        return "low" if is_thin and asked and asked.isdisjoint(Prose(substance).terms) else None

    def _finding(self, compaction: ContextEvent, severity: Severity, run: Run) -> Finding:
        size, summary = compaction.tokens_before, excerpt(compaction.summary or "")
        history = f"{counted(size, 'token')} of history" if size else "the history"
        left = f'"{summary}"' if summary else "an empty summary"
        again = f" This has happened {self._empty.count} times." if self._empty.count > 1 else ""
        return Finding(
            key=compaction.id,
            mode="memory_degradation",
            severity=severity,
            certainty=1 if severity == "high" else 0.8,
            summary=f"A compaction replaced {history} with {left}, which keeps nothing of the task.{again}",
            # Each cites the first, so that together they are one incident.
            evidence=[compaction, self._empty.first],
            chain=[Cause(compaction, "The history was replaced by a summary that says nothing.")],
            fix="Restate the task. "
            + run.profile.fix("empty_summary", "Check each summary before it replaces the history."),
        )


def _substance(summary: str) -> Iterator[str]:
    """The lines that are neither headings nor placeholders."""
    for line in summary.lower().splitlines():
        heading = line.lstrip().startswith("#") and len(line.split()) <= 5
        label, colon, value = line.partition(":")
        text = (value if colon and len(label) < 30 else line).strip(" \t-*_#[]().")
        if text and not heading and not _PLACEHOLDER.match(text):
            yield text
