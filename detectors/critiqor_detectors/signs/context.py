"""How large things are, how much room there is, and what has been filling it."""

import re
from dataclasses import dataclass

from critiqor.detector import (
    Cause,
    ErrorEvent,
    Message,
    RetryEvent,
    Run,
    Step,
    TokenUsage,
    ToolOutputEvent,
    counted,
    excerpt,
)

CACHE_SECONDS = 300
CHARACTERS_PER_TOKEN = 4
USUAL_WINDOW = 200_000
LARGE_WINDOW = 1_000_000
_OVERFLOW = re.compile(
    r"context[ _](?:length|window|overflow|limit|size)|(?:prompt|input) (?:is )?too (?:long|large)"
    r"|request[ _]too[ _]large(?! for)|maximum context|input token count",
    re.IGNORECASE,
)
_MESSAGE = re.compile(r"""["']message["']: ?["']([^"]{1,300}?)["'][,}]""")


def size_of(payload: Message | ToolOutputEvent) -> int:
    return payload.size or len(payload.text)


def tokens_in(characters: int) -> int:
    return characters // CHARACTERS_PER_TOKEN


def window_of(run: Run) -> int:
    """As reported, or else a guess on the generous side."""
    if run.context_window:
        return run.context_window
    return LARGE_WINDOW if run.usage and run.usage.prompt_tokens > USUAL_WINDOW else USUAL_WINDOW


def reason_of(failure: ErrorEvent | RetryEvent) -> str:
    return (failure.message if isinstance(failure, ErrorEvent) else failure.reason)[:1000]


def told_by(failure: ErrorEvent | RetryEvent) -> str:
    """The reason in a few words, without the JSON that a provider puts round it."""
    reason = reason_of(failure)
    if found := _MESSAGE.search(reason):
        reason = reason.partition("{")[0] + found[1]
    status = failure.status_code if isinstance(failure, ErrorEvent) else None
    return excerpt(reason, 120) or (f"status {status}" if status else "no reason given")


def is_overflow(failure: ErrorEvent | RetryEvent) -> bool:
    return bool(_OVERFLOW.search(reason_of(failure)))


@dataclass(slots=True)
class Filler:
    """One call, however often it was made, and all that it returned."""

    first: ToolOutputEvent
    latest: ToolOutputEvent
    tool: str
    calls: int = 0
    characters: int = 0

    @property
    def cause(self) -> Cause:
        repeats = f" in {self.calls:,} identical calls" if self.calls > 1 else ""
        size = counted(self.characters, "character")
        return Cause(self.first, f"`{self.tool}` put {size} into the context{repeats}.")


class Fillers:
    """Finds the call that is to blame for a full context, which ties an effect to a loop or a huge result."""

    SMALLEST = 1000
    MOST_CALLS = 64
    SHARE_TO_BLAME = 0.3

    def __init__(self) -> None:
        self._calls: dict[int, Filler] = {}
        self._characters = 0

    def add(self, step: Step) -> None:
        size = size_of(step.output)
        self._characters += size
        if size < self.SMALLEST:
            return
        filler = self._calls.get(step.call_key)
        if filler is None:
            if len(self._calls) == self.MOST_CALLS:
                ranked = sorted(self._calls.items(), key=lambda item: item[1].characters)
                self._calls = dict(ranked[-self.MOST_CALLS // 8 :])
            filler = self._calls[step.call_key] = Filler(step.output, step.output, step.tool)
        filler.latest = step.output
        filler.calls += 1
        filler.characters += size

    def culprit(self) -> Filler | None:
        top = max(self._calls.values(), key=lambda filler: filler.characters, default=None)
        if top is None or top.characters < self.SHARE_TO_BLAME * self._characters:
            return None
        return top if top.calls >= 3 or top.characters >= 20_000 else None


def cache_expired(previous: TokenUsage, usage: TokenUsage, lifetime: float = CACHE_SECONDS) -> bool:
    return bool(previous.time and usage.time and usage.time - previous.time >= lifetime)
