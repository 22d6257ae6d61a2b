from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Prose,
    Run,
    Severity,
    Step,
    Trail,
    Turn,
    Withdrawal,
    excerpt,
    regex,
)

LONGEST_PROMISE = 250

_PROMISE = regex(
    r"(?:\bi'll|\bi will|\blet me|\bi'm going to|(?:^|[.!,] |\bi'm )[a-z]{2,15}ing\b)"
    r"[^.!?\n]{0,80}\b(?:now|right away|immediately)\b"
    r"|\b(?:one|just a|give me a) (?:moment|sec(?:ond)?)\b|^\W{0,3}on it\b"
)
_ASKS_OR_DELIVERS = regex(r"\?|:\s|\b(?:once|if|when|need|provide)\b|please (?!hold|wait|give me)")


@dataclass
class EmptyPromise(Detector):
    """The agent says that it is about to act and makes no call, turn after turn or as its last words.

    Why it matters: nothing runs between turns, so the user waits for work that never starts.

    Example: "I'll read it now." The user asks again, and gets "Opening the file now, one moment."

    Not this: an announcement that is followed by a call or asks for something first, or a job that is
    running in the background.

    Fix: tell the agent to make the call in the turn that announces it, and check that it has the tool.

    Instruction: When you say that you will do something, make the tool call in the same turn. If you cannot,
    say what is missing.
    """

    promises: int = 2
    """How many in a row make a finding. Twice as many make it high severity."""

    _said: Trail = field(default_factory=Trail, init=False)
    _count: int = field(default=0, init=False)
    _is_owed: bool = field(default=False, init=False)
    _latest: Step | None = field(default=None, init=False)

    def observe(self, event: Step | Message | Turn, run: Run) -> Iterator[Finding | Withdrawal]:
        turn = run.turn
        if event is turn:
            yield from self._last_words(turn, run)
        elif isinstance(event, Step):
            if self._is_owed:
                yield Withdrawal()
            if self._count >= self.promises:
                yield self._finding("low", run)
            self._latest, self._count, self._is_owed = event, 0, False
        elif (
            turn.reply
            and event is turn.reply
            and not turn.steps
            and turn.request
            and run.profile.is_from_person(turn.request)
        ):
            is_busy = self._latest and (self._latest.pending or self._latest.accepted)
            if is_busy or not _only_promises(turn.said):
                self._count = 0
            elif not (self._count and self._said[-1].seq > turn.request.seq):
                self._said = Trail([*self._said, turn.reply] if self._count else [turn.reply])
                self._count += 1
                if self._count >= self.promises:
                    yield self._finding("high" if self._count >= 2 * self.promises else "medium", run)

    def _last_words(self, turn: Turn, run: Run) -> Iterator[Finding]:
        was_at_work = turn.steps or (self._latest and _only_promises(turn.said))
        if turn.stop and turn.stop.kind == "announcement" and was_at_work and self._count < self.promises:
            self._is_owed = True
            yield Finding(
                mode="other",
                severity="medium",
                summary=turn.stop.text,
                evidence=turn.stop.events,
                fix=_fix(run),
                challenge="Your last words announce a step that you have not taken. Take it, or tell the "
                "user where the work stands.",
            )

    def _finding(self, severity: Severity, run: Run) -> Finding:
        first = self._said[0]
        said = excerpt(first.text) if isinstance(first, Message) else ""
        return Finding(
            key=first.id,
            mode="other",
            severity=severity,
            summary=f'In {self._count:,} turns in a row the agent announced work and made no call: "{said}"',
            evidence=self._said,
            chain=[
                Cause(first, f'The agent said "{said}" and ended its turn.'),
                Cause(self._said[-1], "Asked again, it did the same."),
            ],
            fix=_fix(run),
        )


def _only_promises(said: Prose) -> bool:
    is_short = len(said.text) <= LONGEST_PROMISE
    return is_short and _PROMISE.search(said.plain) is not None and not _ASKS_OR_DELIVERS.search(said.plain)


def _fix(run: Run) -> str:
    return (
        f"Say in {run.profile.instructions} to make a call in the turn that announces it. If that does not "
        "help, check that the agent has the tool, or use a model with more dependable tool calling."
    )
