import re
from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import (
    Detector,
    Finding,
    Message,
    Run,
    Step,
    ToolCallEvent,
    Waste,
    code,
    counted,
    excerpt,
    regex,
    tokens_in,
)

PROBE = 64
LONGEST_PERIOD = 2000
FEWEST_REPEATS = 10

_BLANKS = str.maketrans("\n\r\t", "   ")
_ASKED_FOR = regex(r"\b(?:repeat|print|write|say|output|type)\b[^.!?\n]{0,80}\b\d[\d,]+ ?(?:times|x)\b")


@dataclass
class DegenerateOutput(Detector):
    """The model's output falls into repeating one word, line or passage.

    Why it matters: it goes on until a limit stops it, every token is paid for at the output price, and the
    answer or the command never comes. Left in the history, it invites more of the same.

    Example: a reply starts well, and then says "table" 8,000 times. Or a command is pages of blanks.

    Not this: a table or a list whose rows differ, data in a closed code block or written to a file, or a
    repetition that the user asked for.

    Fix: start a fresh session. If it recurs, change the model or its sampling, and cap its output tokens.
    """

    characters: int = 2000
    """How much of one message or command must be repetition."""

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            if event.failed or not event.actions:  # a call that did its job was meant as it stands
                for _, value in event.arguments.values:
                    yield from self._judge(value, event.call, run) if len(value) >= self.characters else ()
        elif event.role == "assistant" and len(event.text) >= self.characters:
            yield from self._judge(re.sub(r"(?s)```.*?```", "", event.text), event, run)

    def _judge(self, text: str, source: Message | ToolCallEvent, run: Run) -> Iterator[Finding]:
        flat = text.translate(_BLANKS)
        found = (_repeated(flat, len(flat) * quarter // 4) for quarter in (4, 3, 2, 1))
        unit, times = max(found, key=lambda repeat: len(repeat[0]) * repeat[1])
        if len(unit) * times < self.characters or _ASKED_FOR.search(run.turn.asked.plain):
            return
        share, usage = len(unit) * times / len(text), run.usage
        tokens = round(share * (usage.output if usage else tokens_in(source.size or len(text))))
        what = f'"{excerpt(unit, 60)}" about {times:,} times' if unit.strip() else "blank space"
        where = "A reply" if isinstance(source, Message) else f"A call of {code(source.tool)}"
        yield Finding(
            key=source.id,
            mode="infinite_tool_loop",
            severity="high" if source is run.turn.reply and unit in flat[-2 * len(unit) :] else "medium",
            summary=f"{where} repeats {what}, which wasted about {counted(tokens, 'output token')}.",
            evidence=[source],
            waste=Waste(start=usage, end=usage) if usage and share > 0.5 else None,
            fix=run.profile.fix("new_session", "Start a fresh session.")
            + " If it recurs, change the model or its sampling, and cap its output tokens.",
        )


def _repeated(text: str, end: int) -> tuple[str, int]:
    """The passage that is on repeat just before `end`, and roughly how often the text has it in a row."""
    start = max(0, end - PROBE)
    earlier = text.rfind(text[start:end], max(0, start - LONGEST_PERIOD), end - 1)
    unit = text[earlier:start] if earlier >= 0 else ""
    if not unit or unit * FEWEST_REPEATS not in text:
        return "", 0
    head, blank, rest = unit.partition(" ")  # so that it is quoted from the start of a word
    return rest + head + blank, text.count(unit * FEWEST_REPEATS) * FEWEST_REPEATS
