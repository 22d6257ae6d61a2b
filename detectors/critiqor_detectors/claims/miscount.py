import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from critiqor.detector import (
    Cause,
    Detector,
    Finding,
    Prose,
    Run,
    Step,
    Turn,
    excerpt,
    regex,
)

FEWEST_RECORDS = 5

_TALLY = regex(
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

    Instruction: Count with code or a tool, never by eye, and give the figure that it prints.
    """

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        if not (turn.reply and turn.steps and turn.steps[-1].text.startswith(("{", "["))):
            return
        step = turn.steps[-1]
        is_alone = all(one.tool != other.tool for one, other in pairwise(turn.steps))
        for sentence in turn.said.sentences if is_alone else ():
            found = _TALLY.search(sentence.lower())
            if found and len(Prose(sentence).figures) == 1 and (fact := _true_count(found, step)):
                yield Finding(
                    key=turn.reply.id,
                    mode="ignoring_tool_outputs",
                    severity="medium",
                    summary=f'The reply says "{excerpt(sentence)}", but {fact}.',
                    evidence=[*step.events, turn.reply],
                    chain=[Cause(turn.reply, f"The agent counted {int(found[1]):,}, where {fact}.")],
                    tool=step.tool,
                    fix=f"Have `{step.tool}` return the count, or give the agent a tool that counts.",
                )
                return


def _true_count(tally: re.Match[str], step: Step) -> str | None:
    said, records = int(tally[1]), _records(step.text)
    for name, count in Counter(name for record in records for name in record if record[name] is True).items():
        word = re.escape(name.lower().removeprefix("is_").replace("_", " "))
        # A smaller figure may be a count under some further condition; a larger one cannot be.
        is_wrong = count < said < len(records) and not re.search(rf'": ?{said}[,}}]', step.text)
        if is_wrong and re.search(rf"(?<!not )\b{word}\b", tally[2]):
            return (
                f"{count:,} of the {len(records):,} records from {step.label} have `{excerpt(name, 40)}` true"
            )
    return None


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
