import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, excerpt
from critiqor_detectors.signs.claims import figures, sentences
from critiqor_detectors.signs.progress import is_pause

FEWEST_RECORDS = 5
LONGEST_RESULT = 100_000

_TALLY = re.compile(
    r"\b(?:there are|(?:we|you) (?:\w+ )?have|found|a total of) (?:currently )?(\d{1,4}) ((?:[\w-]+ ?){1,6})"
)


@dataclass
class Miscount(Detector):
    """The reply gives a count that the records in the tool's result do not add up to.

    Why it matters: models count long lists badly, and the wrong number is stated as firmly as a right one.

    Example: a result lists 12 products, 10 with `"available": true`, and the reply says that 11 are
    available.

    Not this: a count that the result states itself, the count of all records, a count over several results,
    or a count by some condition that is not a true-or-false field.

    Fix: have the tool return the count, or let the agent count with code.
    """

    _latest: Step | None = field(default=None, init=False)
    _is_alone: bool = field(default=True, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        latest = self._latest
        if isinstance(event, Step):
            if not is_pause(event):
                self._is_alone = latest is None or (self._is_alone and latest.tool != event.tool)
                self._latest = event
        elif event.role == "user":
            self._latest = None
        elif latest and self._is_alone and event.role == "assistant" and event.final:
            text = latest.output.text
            if (
                text.startswith(("{", "["))
                and len(text) < LONGEST_RESULT
                and _TALLY.search(event.text[:2000].lower().replace("*", ""))
            ):
                yield from _compare(event, latest)


def _compare(reply: Message, step: Step) -> Iterator[Finding]:
    records = _records(step.output.text)
    flags = Counter(name for record in records for name, value in record.items() if value is True)
    for sentence in sentences(reply.text):
        found = _TALLY.search(sentence.lower())
        if not found or len(figures(sentence)) > 1:
            continue
        said = int(found[1])
        for name, count in flags.items():
            word = name.lower().removeprefix("is_").replace("_", " ")
            is_about_it = re.search(rf"(?<!not )\b{re.escape(word)}\b", found[2]) is not None
            # A smaller figure may be a count under some further condition; a larger one cannot be.
            if (
                is_about_it
                and count < said < len(records)
                and not re.search(rf'": ?{said}[,}}]', step.output.text)
            ):
                fact = (
                    f"{count:,} of the {len(records):,} records from {step.label} have "
                    f"`{excerpt(name, 40)}` true"
                )
                yield Finding(
                    key=reply.id,
                    mode="ignoring_tool_outputs",
                    severity="medium",
                    summary=f'The reply says "{excerpt(sentence)}", but {fact}.',
                    evidence=[*step.events, reply],
                    chain=[Cause(reply, f"The agent counted {said:,}, where {fact}.")],
                    tool=step.tool,
                    fix=f"Have `{step.tool}` return the count, or give the agent a tool that counts.",
                )
                return


def _records(text: str) -> list[dict[str, Any]]:
    """The one collection of objects in a result, at the top or one level down."""
    try:
        top = json.loads(text)
    except (ValueError, RecursionError):
        return []
    candidates = [top, *(top.values() if isinstance(top, dict) else ())]
    groups = [
        list(c.values()) if isinstance(c, dict) else c for c in candidates if isinstance(c, dict | list)
    ]
    found = [g for g in groups if len(g) >= FEWEST_RECORDS and all(isinstance(item, dict) for item in g)]
    return found[0] if len(found) == 1 else []
