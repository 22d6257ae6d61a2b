"""What was left out of a log, and the words that tell the user."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from pydantic import ValidationError

from critiqor.masking import mask
from critiqor.wording import counted, excerpt

MOST_KINDS_NAMED = 5


class UnknownRecord(Exception):
    """Raised with its type for a sound record of a type that the importer does not know. It is no gap."""


@dataclass
class Omissions:
    unreadable: int = 0
    first: str = ""
    """Where the first unreadable record is, and what is wrong with it."""
    unknown: Counter[str] = field(default_factory=Counter)
    uncounted: int = 0
    """Model calls with a reply and no prompt, which cannot be: the count is null, or no number."""

    def reject(self, place: str, why: str | Exception) -> None:
        self.unreadable += 1
        self.first = self.first or f"{place}: {_shown(_reason(why), 160)}"

    def pass_over(self, kind: str) -> None:
        kind = _shown(kind, 40)
        self.unknown[kind if kind in self.unknown or len(self.unknown) < MOST_KINDS_NAMED else "..."] += 1

    def add(self, other: Self, file: str) -> None:
        """Takes in those of another file of the same run."""
        self.unreadable += other.unreadable
        self.first = self.first or (other.first and f"in {file}, {other.first}")
        for kind in other.unknown.elements():
            self.pass_over(kind)

    def notices(self, unit: str = "line") -> Iterator[str]:
        if self.unreadable:
            where = f" The first is {self.first}." if self.first else ""
            yield f"{counted(self.unreadable, f'unreadable {unit}')} left out.{where}"
        if self.unknown:
            records = counted(self.unknown.total(), "record")
            yield f"{records} of unknown type passed over ({', '.join(self.unknown)})."
        if self.uncounted:
            calls = counted(self.uncounted, "model call")
            yield f"{calls} without a count of prompt tokens, so the tokens and list prices are too low."


def _shown(text: str, limit: int) -> str:
    """Masked before it is cut, since half a secret is not recognised. Importers lower the case of a type."""
    masked = mask(text)[0]
    if masked == text and (in_capitals := mask(text.upper())[0]) != text.upper():
        masked = in_capitals.lower()
    return excerpt(masked, limit)


def _reason(why: str | Exception) -> str:
    if isinstance(why, ValidationError):
        error = why.errors()[0]
        return f"{'.'.join(map(str, error['loc']))}: {error['msg']}"
    if isinstance(why, KeyError):
        return f"it has no {why}"
    if isinstance(why, str | ValueError):
        return str(why)
    return "a field does not have the shape that its format gives it"
