"""Periodic prompts that find nothing to do."""

import re
from collections import deque
from dataclasses import dataclass

from critiqor.detector import Event, Message, Run, Step, TokenUsage, regex

LONGEST_ACKNOWLEDGEMENT = 120
MOST_IDLE_STEPS = 2
"""An idle heartbeat may still read its checklist and its notes."""

_NOTHING_NEW = regex(r"nothing (?:new|to (?:do|report)|needs)", re.IGNORECASE)


@dataclass(slots=True)
class Heartbeat:
    start: Event
    end: Event
    follows_work: bool
    """The session has done something else since the idle heartbeat before it."""
    dollars: float = 0
    has_unpriced_call: bool = False
    tokens: int = 0
    prompt_tokens: int = 0
    characters: int = 0
    steps: int = 0


class Heartbeats:
    """Follows a session and hands over each heartbeat that ended with nothing done."""

    def __init__(self) -> None:
        self._beat: Heartbeat | None = None
        self._has_worked = False
        self._routine: deque[tuple[int, int]] = deque(maxlen=20)

    def idle_beat(self, event: Message | Step | TokenUsage, run: Run) -> Heartbeat | None:
        if type(event) is TokenUsage:
            self._count(event, run)
        elif type(event) is Message and event.role == "user":
            self._beat = None
            if run.profile.trigger_of(event) == "heartbeat":
                self._beat = Heartbeat(event, event, self._has_worked, characters=len(event.text))
            else:
                self._has_worked = True
        elif self._beat and isinstance(event, Step):
            return self._after_step(self._beat, event)
        elif self._beat and event is run.turn.reply:
            text = event.text.strip()
            self._beat.characters += len(text)
            says_so = not text or _NOTHING_NEW.search(text) or any(w in text for w in run.profile.silence)
            return self._end(self._beat, event, idle=bool(says_so) and len(text) <= LONGEST_ACKNOWLEDGEMENT)
        return None

    def _count(self, usage: TokenUsage, run: Run) -> None:
        if self._beat is None and usage.trigger == "heartbeat":
            self._beat = Heartbeat(usage, usage, self._has_worked)
        if self._beat:
            self._beat.tokens += usage.total_tokens
            self._beat.prompt_tokens = usage.prompt_tokens
            self._beat.dollars += run.usage_cost or 0
            self._beat.has_unpriced_call |= run.usage_cost is None

    def _after_step(self, beat: Heartbeat, step: Step) -> Heartbeat | None:
        if step.arguments.named.get("notify") == "False":
            return self._end(beat, step.output, idle=True)
        # A check that earlier heartbeats made, with the same result, is no work either.
        if (check := (step.call_key, step.result_key)) not in self._routine:
            self._routine.append(check)
            beat.steps += 1 if step.arguments.only_displays else MOST_IDLE_STEPS + 1
        beat.characters += len(step.output.text)
        return None

    def _end(self, beat: Heartbeat, last: Event, *, idle: bool) -> Heartbeat | None:
        self._beat, beat.end = None, last
        self._has_worked = not idle or beat.steps > MOST_IDLE_STEPS
        return None if self._has_worked else beat
