"""Who started a turn, and whether it said anything."""

import re
from collections import deque
from dataclasses import dataclass

from critiqor.detector import Event, Message, Run, Step, TokenUsage

_NOTHING_NEW = re.compile(r"(?i)nothing (?:new|to (?:do|report)|needs)")
LONGEST_ACKNOWLEDGEMENT = 120
MOST_IDLE_STEPS = 2
"""An idle heartbeat may still read its checklist and its notes."""


def is_from_person(message: Message) -> bool:
    return message.role == "user" and message.trigger in (None, "user", "manual")


def is_answer(message: Message) -> bool:
    return message.role == "assistant" and message.final


@dataclass(slots=True)
class Heartbeat:
    start: Event
    end: Event
    tokens: int = 0
    prompt_tokens: int = 0
    characters: int = 0
    steps: int = 0
    spent_before: float = 0


class Heartbeats:
    """Follows a session and hands over each heartbeat that ended with nothing done."""

    def __init__(self) -> None:
        self.other_work = 0
        """Goes up whenever the session does anything else."""
        self._beat: Heartbeat | None = None
        self._spent = 0.0
        self._routine: deque[tuple[int, int]] = deque(maxlen=20)

    def idle_beat(self, event: Message | Step | TokenUsage, run: Run) -> Heartbeat | None:
        if isinstance(event, Step):
            return self._after_step(self._beat, event) if self._beat else None
        if type(event) is TokenUsage:
            self._count(event, run)
        elif type(event) is Message and event.role == "user":
            self._beat = None
            if run.profile.trigger_of(event) == "heartbeat":
                self._beat = Heartbeat(event, event, characters=len(event.text), spent_before=self._spent)
            else:
                self.other_work += 1
        elif type(event) is Message and self._beat and is_answer(event):
            text = event.text.strip()
            self._beat.characters += len(text)
            says_so = _NOTHING_NEW.search(text) or any(word in text for word in run.profile.silence)
            quiet = not text or (len(text) <= LONGEST_ACKNOWLEDGEMENT and bool(says_so))
            return self._end(self._beat, event, idle=quiet)
        return None

    def _count(self, usage: TokenUsage, run: Run) -> None:
        if self._beat is None and usage.trigger == "heartbeat":
            self._beat = Heartbeat(usage, usage, spent_before=self._spent)
        if self._beat:
            self._beat.tokens += usage.total_tokens
            self._beat.prompt_tokens = usage.prompt_tokens
        self._spent = run.spent or 0

    def _after_step(self, beat: Heartbeat, step: Step) -> Heartbeat | None:
        if isinstance(step.call.args, dict) and step.call.args.get("notify") is False:
            return self._end(beat, step.output, idle=True)
        # A check that earlier heartbeats made, with the same result, is no work either.
        if (check := (step.call_key, step.result_key)) not in self._routine:
            self._routine.append(check)
            beat.steps += 1 if step.arguments.only_displays else MOST_IDLE_STEPS + 1
        beat.characters += len(step.output.text)
        return None

    def _end(self, beat: Heartbeat, last: Event, *, idle: bool) -> Heartbeat | None:
        self._beat = None
        beat.end = last
        if idle and beat.steps <= MOST_IDLE_STEPS:
            return beat
        self.other_work += 1
        return None
