"""A session's context: how much room there is, what fills it, and when it was shortened."""

from critiqor.events import ContextEvent, Event, Message, TokenUsage, ToolOutputEvent
from critiqor.facts.series import Series
from critiqor.facts.step import Step

CHARACTERS_PER_TOKEN = 4
USUAL_WINDOW = 200_000
LARGE_WINDOW = 1_000_000
SMALLEST_SILENT_CUT = 20_000
SMALLEST_FILLER = 1000
MOST_FILLERS = 64
SHARE_TO_BLAME = 0.3


def size_of(payload: Message | ToolOutputEvent) -> int:
    """Its length in characters, before it was cut for storage."""
    return payload.size or len(payload.text)


def tokens_in(characters: int) -> int:
    return characters // CHARACTERS_PER_TOKEN


class Context:
    def __init__(self) -> None:
        self.window: int = USUAL_WINDOW
        """In tokens: as reported, or else a guess on the generous side."""
        self.shortened_at: int = 0
        """The `seq` of the latest compaction or reset."""
        self.compaction: Event | None = None
        """The latest since any reset. If the source records none, the model call whose prompt had halved."""
        self.previous_call: TokenUsage | None = None
        """The model call before the latest."""
        self._call: TokenUsage | None = None
        self._fillers: dict[int, Series[Step]] = {}
        self._characters = 0
        self._counted_from = 0

    @property
    def pause(self) -> float:
        """Seconds between the last two model calls; 0 if that is unknown."""
        before, latest = self.previous_call, self._call
        return latest.time - before.time if before and latest and before.time and latest.time else 0

    def culprit(self) -> Series[Step] | None:
        """The call that is to blame for a full context, with its repeats. `total` is in characters.

        Just after a compaction, it speaks of the context that was compacted.
        """
        top = max(self._fillers.values(), key=lambda calls: calls.total, default=None)
        if top is None or top.total < SHARE_TO_BLAME * self._characters:
            return None
        return top if top.count >= 3 or top.total >= 20_000 else None

    def add(self, step: Step) -> None:
        if self._counted_from < self.shortened_at:
            self._fillers, self._characters, self._counted_from = {}, 0, self.shortened_at
        size = size_of(step.output)
        self._characters += size
        if size < SMALLEST_FILLER:
            return
        if step.call_key not in self._fillers:
            if len(self._fillers) == MOST_FILLERS:
                ranked = sorted(self._fillers.items(), key=lambda item: item[1].total)
                self._fillers = dict(ranked[-MOST_FILLERS // 8 :])
            self._fillers[step.call_key] = Series()
        self._fillers[step.call_key].add(step, size)

    def measure(self, usage: TokenUsage, reported_window: int | None) -> None:
        size = usage.prompt_tokens
        self.window = reported_window or (LARGE_WINDOW if size > USUAL_WINDOW else USUAL_WINDOW)
        if not size:
            return
        before = self.previous_call = self._call
        self._call = usage
        if before and before.seq > self.shortened_at and before.model == usage.model:
            was = before.prompt_tokens
            self.compaction = usage if was > SMALLEST_SILENT_CUT and size < was / 2 else self.compaction

    def shorten(self, event: ContextEvent) -> None:
        if event.action != "prompt":
            self.shortened_at = event.seq
            self.compaction = event if event.action == "compaction" else None
