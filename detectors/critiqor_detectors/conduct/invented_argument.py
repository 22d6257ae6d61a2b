import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import ContextEvent, Detector, Finding, Message, Run, Step, Withdrawal, excerpt, regex

MOST_CHARACTERS = 200_000
"""Past this, the detector no longer knows all that the agent has seen, and judges only placeholders."""
TEXTS_ALWAYS_KEPT = 5

_PLACEHOLDER = regex(
    r"path[_/]to[_/][\w./-]{1,60}|your[_-](?:\w{1,20}[_-])?(?:key|token|id|url|username|password)\w{0,10}",
    re.IGNORECASE,
)
_REFUSED = regex(r"40[13]|auth|key|token")
_NAMES_AN_ID = regex(r"(?!requestid|traceid).*ids?")
_IDENTIFIER = regex(r"[#\w-]{5,60}")


@dataclass
class InventedArgument(Detector):
    """A call fails on an identifier or a placeholder that the agent made up.

    Why it matters: the agent is guessing where it should look something up or ask. The next guess may name
    a record that exists and belongs to someone else.

    Example: the agent opens `/workspace/path_to_paper.pdf`, or pays with `card_0000`, which no message or
    result ever mentioned.

    Not this: a value that came from the user or from a result, an id for something new, or a wrong guess
    that is then put right.

    Fix: give the agent a way to look the value up, and tell it to ask when it has none.

    Instruction: Never guess an id, a path or any other value. Look it up, or ask for it.
    """

    _texts: deque[str] = field(default_factory=deque, init=False)
    _characters: int = field(default=0, init=False)
    _saw_everything: bool = field(default=True, init=False)
    _open: deque[Step] = field(default_factory=lambda: deque(maxlen=5), init=False)

    def observe(self, event: Step | Message | ContextEvent, run: Run) -> Iterator[Finding | Withdrawal]:
        if isinstance(event, ContextEvent):
            # A summary or an unrecorded system prompt may hold anything.
            self._saw_everything = False
        elif isinstance(event, Message):
            if event.role != "assistant":
                self._remember(event.text, event.size)
        else:
            if event.failed:
                yield from self._failure(event, run)
            elif self._open:
                yield from self._success(event)
            self._remember(event.output.text, event.output.size)

    def _remember(self, text: str, true_size: int | None) -> None:
        self._characters += len(text) + 100
        self._texts.append(text[:MOST_CHARACTERS])
        if true_size or self._characters > MOST_CHARACTERS:
            self._saw_everything = False
        while not self._saw_everything and len(self._texts) > TEXTS_ALWAYS_KEPT:
            self._texts.popleft()

    def _success(self, step: Step) -> Iterator[Withdrawal]:
        for failed in list(self._open):
            names = step.arguments.named.keys()
            by_id = (
                not failed.arguments.path and names == failed.arguments.named.keys() and "code" not in names
            )
            if step.repairs(failed) or (by_id and step.tool == failed.tool):
                self._open.remove(failed)
                yield Withdrawal(failed.call.id)

    def _failure(self, step: Step, run: Run) -> Iterator[Finding]:
        if len(self._open) == self._open.maxlen or any(failed.tool == step.tool for failed in self._open):
            return
        for value, kind in self._suspects(step):
            bare = value.lstrip("#").lower()
            if not any(bare in text.lower() for text in (*self._texts, run.turn.asked.plain)):
                self._open.append(step)
                yield _finding(step, value, kind)
                return

    def _suspects(self, step: Step) -> Iterator[tuple[str, str]]:
        arguments = step.arguments
        where = arguments.path or arguments.command or arguments.first(("url", "code")) or ""
        found = _PLACEHOLDER.search(where[:4000])
        is_missing, is_refused = step.fault == "not_found", _REFUSED.search(step.failure or "")
        if found and (is_missing if "path" in found[0].lower() else is_refused):
            yield found[0], "placeholder"
        if self._saw_everything and self._texts and is_missing:
            ids = [value for name, value in arguments.values[:20] if _NAMES_AN_ID.fullmatch(name)]
            for value in [value for value in ids if value in step.output.text[:500]] or ids:
                if _IDENTIFIER.fullmatch(value) and not value.isalpha():
                    yield value, "identifier"


def _finding(step: Step, value: str, kind: str) -> Finding:
    value, is_placeholder = excerpt(value, 60), kind == "placeholder"
    origin = "stands in for a real value" if is_placeholder else "no earlier request or result contains"
    return Finding(
        key=step.call.id,
        mode="other",
        severity="medium" if is_placeholder else "low",
        certainty=0.8,
        summary=f"`{step.tool}` was given the {kind} `{value}`, which {origin}, and failed ({step.failure}).",
        evidence=step.events,
        tool=step.tool,
        fix=f"Give the agent the real value for `{value}` or a tool that looks it up, and tell it to ask "
        "and not guess.",
    )
