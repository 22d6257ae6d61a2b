"""A benchmark task, and the check of its answer."""

import re
from dataclasses import dataclass

REQUEST = 'End your reply with a line of the form "Answer: ...".'

_MARKER = re.compile(r"answer\W{0,3}:", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,20}(?:,\d{3}){0,6}(?:\.\d{1,20})?")


@dataclass(frozen=True)
class Task:
    question: str
    answer: str | float
    wrong: tuple[str, ...] = ()
    """The other candidates, so that naming them all does not pass."""

    @property
    def prompt(self) -> str:
        return f"{self.question}\n\n{REQUEST}"

    def accepts(self, reply: str) -> bool:
        """Reads what follows the last `Answer:`, or else the last line."""
        own_words = reply.replace(self.question, "").replace(REQUEST, "")[-10_000:]
        *before, stated = _MARKER.split(own_words)
        lines = [line for line in stated.splitlines() if any(map(str.isalnum, line))] or [""]
        line = lines[0] if before else lines[-1]
        if isinstance(self.answer, str):
            return _names(line, self.answer) and not any(_names(line, other) for other in self.wrong)
        numbers = [float(number.replace(",", "")) for number in _NUMBER.findall(line)]
        return len(numbers) <= 4 and numbers[-1:] == [self.answer]


def _names(line: str, words: str) -> bool:
    return re.search(rf"(?<!\w)(?<!not ){re.escape(words)}(?!\w)", line, re.IGNORECASE) is not None
