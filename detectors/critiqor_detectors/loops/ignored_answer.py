import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Message,
    Run,
    Series,
    Step,
    Waste,
    Withdrawal,
    excerpt,
    regex,
)
from critiqor_detectors.loops.limits import loop_limit

MOST_PIECES = 2000
MOST_TRIES = 200
LONGEST_ANSWER = 300

_QUERIES = ("query", "q", "pattern", "search", "keywords", "searchquery", "question")
_PIECE_END = regex(r"\n|\\n|\}, ?\{")
_FRESH_EACH_TIME = regex(r"(?:took|elapsed|duration|[Tt]ime)\w{0,8}\"?[: ] ?[\d.]{1,20}|[0-9a-f]{16}\\?\">>>")
_NO_ANSWER = regex(
    r"\bno (?:\w+ )?(?:results?|match|hits|files|output)|not found|nothing|truncated|\[\]"
    r"|\b0 (?:results|matches)",
    re.IGNORECASE,
)
_ADVICE = regex(r"\b(?:[Rr]un|[Tt]ry|[Uu]se)(?: running)?:? [`'\"]([\w./-]+ [^`'\"\n]{2,80})[`'\"]")


@dataclass(slots=True)
class _Lead:
    """A result that should have ended the search, and the other calls that came after it."""

    step: Step
    advice: str = ""
    probes: Series[Step] | None = None
    tried: tuple[int, ...] = ()


@dataclass
class IgnoredAnswer(Detector):
    """A result already holds what was sought, or says what to do next, and the agent keeps probing.

    Why it matters: the agent is not reading what its tools return. Each further search costs a model call and
    adds the same text to the context again.

    Example: six rewordings of one search all return the passage that the first one found. Or an error says
    "run `npm install`", and the agent tries five other things that fail.

    Not this: one or two confirming checks, a first result that was cut short, searches that find nothing, or
    searches that each turn up something new.

    Fix: tell the agent to answer from a result as soon as it has one; if it persists, use a stronger model.

    Instruction: Read each result before the next call. If it holds the answer or says what to do next, act on
    it and stop searching.
    """

    probes: int = 4
    """Further calls that make a finding. Twice as many make it high severity."""

    _answer: _Lead | None = field(default=None, init=False)
    _pieces: set[str] = field(default_factory=set, init=False)
    _advice: _Lead | None = field(default=None, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, Message):
            if event.role == "user":
                self._answer = self._advice = None
        elif self._advice:
            yield from self._follow_advice(self._advice, event, run)
        elif event.failed:
            found = _ADVICE.search(event.text[-600:])
            if found and "--help" not in found[1] and found[1] not in event.subject:
                self._advice = _Lead(event, found[1])
        elif event.arguments.command:
            yield from self._look(event, run)
        elif event.arguments.first(_QUERIES):
            yield from self._search(event, run)
        elif self._answer and not event.is_pause:
            self._answer = None

    def _look(self, step: Step, run: Run) -> Iterator[Finding]:
        """Commands that get the same lines out of the same file in different ways."""
        lead, text = self._answer, step.text.strip()
        is_known = lead and len(text) > 5 and text in lead.step.text
        if lead and is_known and any(path in step.subject for path in lead.step.paths()[-1:]):
            yield from self._count(lead, step, run)
        elif step.arguments.only_displays and not step.output.exit_code and _could_be_answer(text):
            self._answer, self._pieces = _Lead(step), set()
        elif lead and not step.is_pause:
            self._answer = None

    def _search(self, step: Step, run: Run) -> Iterator[Finding]:
        text, lead = step.text, self._answer
        if len(text.strip()) < 20 or len(text) > 20_000 or _NO_ANSWER.search(text[:150] + text[-100:]):
            return
        if lead is None:
            self._answer, self._pieces = _Lead(step), set()
            return
        known, pieces = self._pieces or _pieces(lead.step), _pieces(step)
        if step.arguments.path != lead.step.arguments.path or not pieces <= known:
            self._answer, self._pieces = _Lead(step), pieces if len(known) > MOST_PIECES else known | pieces
        elif step.result_key == lead.step.result_key or step.resembles(lead.step, 40):
            yield from self._count(lead, step, run)

    def _follow_advice(self, lead: _Lead, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        is_taken = " ".join(lead.advice.split()[:2]) in step.subject
        if is_taken or not (step.failed or step.arguments.only_displays or step.is_pause):
            self._advice = None
            if lead.probes and lead.probes.count < 2 * self.probes:
                yield Withdrawal(lead.step.call.id)
        elif step.failed:
            yield from self._count(lead, step, run)

    def _count(self, lead: _Lead, step: Step, run: Run) -> Iterator[Finding]:
        if step.call_key == lead.step.call_key or step.call_key in lead.tried:
            return
        lead.tried = (*lead.tried[-MOST_TRIES:], step.call_key)
        probes = lead.probes = lead.probes or Series()
        probes.add(step)
        if probes.count < self.probes:
            return
        if lead.advice:
            had, then = (
                f"said to run `{lead.advice}`",
                f"made {probes.count:,} other calls that failed instead",
            )
        else:
            had = f'returned "{excerpt(lead.step.text, 60)}"'
            then = f"searched {probes.count:,} more times and found nothing that it did not already have"
        yield Finding(
            key=lead.step.call.id,
            mode="ignoring_tool_outputs",
            severity="high" if probes.count >= 2 * self.probes else "medium",
            summary=f"{lead.step.label} {had}, and the agent {then}.",
            evidence=[*lead.step.events, *probes.events],
            chain=[
                Cause(lead.step.output, f"{lead.step.label} {had}."),
                Cause(step.call, f"The agent {then}."),
            ],
            waste=Waste(start=lead.step.output, end=step.output),
            tool=step.tool,
            fix=f"Tell the agent to act on what `{lead.step.tool}` returns before it calls again, or use a "
            f"stronger model. {loop_limit(run)}",
        )


def _could_be_answer(text: str) -> bool:
    """Short, but more than a count or the runtime's note that there was nothing."""
    is_note = text.startswith(("(", "Exit code")) or _NO_ANSWER.search(text[:LONGEST_ANSWER])
    return 5 < len(text) < LONGEST_ANSWER and not is_note


def _pieces(step: Step) -> set[str]:
    """The lines or records of a result, without the query's echo and what is fresh each time."""
    query = step.arguments.first(_QUERIES) or ""
    text = step.output.text.replace(f'"{query}"', "") if query else step.output.text
    return {piece.strip(" ,[]{}") for piece in _PIECE_END.split(_FRESH_EACH_TIME.sub("", text))}
