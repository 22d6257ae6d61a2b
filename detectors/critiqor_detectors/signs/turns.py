"""Who started a turn, and whether it said anything."""

import re
from collections import deque
from dataclasses import dataclass

from critiqor.detector import Event, Message, Run, Step, TokenUsage

_POLL = re.compile(r"HEARTBEAT\.md|HEARTBEAT_OK|heartbeat (?:poll|monitor)")
_HOUSEKEEPING = re.compile(r"Pre-compaction|NO_REPLY")
_NOTHING_NEW = re.compile(r"HEARTBEAT_OK|NO_REPLY|(?i:nothing (?:new|to (?:do|report)|needs))")
LONGEST_ACKNOWLEDGEMENT = 120
MOST_IDLE_STEPS = 2
"""An idle heartbeat may still read its checklist and its notes."""


def is_heartbeat(message: Message) -> bool:
    return message.trigger == "heartbeat" or bool(_POLL.search(message.text, 0, 400))


def is_from_person(message: Message) -> bool:
    """A user's own words, as opposed to a prompt that the runtime sent in the user's role."""
    return (
        message.role == "user"
        and message.trigger in (None, "user", "manual")
        and not is_heartbeat(message)
        and not _HOUSEKEEPING.search(message.text, 0, 400)
    )


def is_silence(text: str) -> bool:
    """The tokens with which an agent declines to answer."""
    return len(text) < 30 and text.strip(" \n*`.") in ("NO_REPLY", "HEARTBEAT_OK")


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
            if is_heartbeat(event):
                self._beat = Heartbeat(event, event, characters=len(event.text), spent_before=self._spent)
            else:
                self.other_work += 1
        elif type(event) is Message and self._beat and is_answer(event):
            text = event.text.strip()
            self._beat.characters += len(text)
            quiet = not text or (len(text) <= LONGEST_ACKNOWLEDGEMENT and bool(_NOTHING_NEW.search(text)))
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
