"""What a self-critiquing agent remembers: recent attempts, and the lessons drawn from them."""

import math
import re
import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import Field
from rapidfuzz import fuzz

from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.runs.folder import read_stored

MEMORY_FORMAT_VERSION = 1
LONGEST_TEXT = 4000
NEAR_DUPLICATE = 90

Kind = Literal["trace", "lesson"]

# Scripts written without spaces are matched a character at a time.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_OPPOSITES = frozenset(["no", "not", "never", "t", "without", "avoid", "before", "after", "more", "less"])
_FILLER = frozenset(
    re.findall(r"\w+", "a an and are as at be by do for from how i in is it of on or that the to what with")
)


class Insight(Part):
    text: str
    task: str = ""
    """The task that it came from."""
    score: float | None = None
    seen: int = Field(default=1, ge=1)
    """How many near-duplicates were merged into it, itself included."""
    recalled: int = Field(default=0, ge=0)
    touched: int = 0
    """When it was last added, merged or recalled, on the memory's own clock."""


class StoredMemory(Part):
    schema_version: int = MEMORY_FORMAT_VERSION
    capacity: int = Field(ge=1)
    traces: list[Insight]
    lessons: list[Insight]


class InsightMemory:
    """Holds at most `capacity` items. Short-term traces take up to a quarter, and give way to lessons."""

    def __init__(self, capacity: int = 128) -> None:
        if capacity < 1:
            raise CritiqorError(f"A memory's capacity must be at least 1, not {capacity}.")
        self.capacity = capacity
        self.traces: list[Insight] = []
        self.lessons: list[Insight] = []
        self._clock = 0
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self.traces) + len(self.lessons)

    def add_trace(self, text: str, *, task: str = "", score: float | None = None) -> None:
        with self._lock:
            self.traces.append(self._insight(text, task, score))
            self._prune()

    def add_lesson(self, text: str, *, task: str = "", score: float | None = None) -> None:
        """A lesson that says what a known one says strengthens that one."""
        if not text.strip():
            return
        with self._lock:
            lesson = self._insight(text, task, score)
            if twin := next((known for known in self.lessons if _alike(known.text, lesson.text)), None):
                twin.seen += 1
                twin.touched = lesson.touched
                if lesson.task not in twin.task:
                    twin.task = f"{twin.task}\n{lesson.task}"[-LONGEST_TEXT:]
            else:
                self.lessons.append(lesson)
                self._prune()

    def retrieve(self, query: str, *, limit: int = 3, kind: Kind = "lesson") -> list[Insight]:
        """The items that share words with the query, best first. A rare word counts for more."""
        wanted = set(_words(query)) - _FILLER
        with self._lock:
            items = self._of(kind)
            vocabularies = [set(_words(f"{item.task} {item.text}")) for item in items]
            holders = Counter(word for words in vocabularies for word in words & wanted)
            ranked = [
                (sum(math.log1p(len(items) / holders[w]) for w in words & wanted) / len(words) ** 0.25, item)
                for item, words in zip(items, vocabularies, strict=True)
                if words & wanted
            ]
            ranked.sort(key=lambda pair: (pair[0], pair[1].seen, pair[1].touched), reverse=True)
            for _, item in ranked[:limit]:
                item.recalled += 1
                item.touched = self._clock
            return [item for _, item in ranked[:limit]]

    def purge(self, kind: Kind | None = None, *, containing: str = "") -> int:
        """Forgets everything, or one kind, or what mentions a phrase. Returns how many items went."""
        with self._lock:
            before = len(self)
            for items in (self.traces, self.lessons) if kind is None else (self._of(kind),):
                items[:] = [i for i in items if containing.lower() not in f"{i.task} {i.text}".lower()]
            return before - len(self)

    def save(self, path: str | Path) -> None:
        path = Path(path).expanduser()
        with self._lock:
            stored = StoredMemory(capacity=self.capacity, traces=self.traces, lessons=self.lessons)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, stored.model_dump_json(indent=2) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        advice = "Name a file that InsightMemory.save wrote."
        stored = read_stored(Path(path).expanduser(), StoredMemory, MEMORY_FORMAT_VERSION, advice)
        memory = cls(stored.capacity)
        memory.traces, memory.lessons = stored.traces, stored.lessons
        memory._clock = max((item.touched for item in (*stored.traces, *stored.lessons)), default=0)
        memory._prune()
        return memory

    def _of(self, kind: Kind) -> list[Insight]:
        if kind not in ("trace", "lesson"):
            raise CritiqorError(f'A memory holds the kinds "trace" and "lesson", not {kind!r}.')
        return self.lessons if kind == "lesson" else self.traces

    def _insight(self, text: str, task: str, score: float | None) -> Insight:
        self._clock += 1
        return Insight(text=_storable(text), task=_storable(task), score=score, touched=self._clock)

    def _prune(self) -> None:
        while len(self.lessons) > self.capacity - self.capacity // 4:
            # The newest is spared: it has had no chance to prove useful.
            self.lessons.remove(min(self.lessons[:-1], key=self._worth))
        room = min(max(1, self.capacity // 4), self.capacity - len(self.lessons))
        del self.traces[: max(0, len(self.traces) - room)]

    def _worth(self, lesson: Insight) -> float:
        idle = self._clock - lesson.touched
        return (lesson.seen + lesson.recalled) / (1 + idle / self.capacity)


def _storable(text: str) -> str:
    return text.strip()[:LONGEST_TEXT].encode("utf-8", "replace").decode()


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") if len(word) > 4 else word for word in _WORD.findall(text.casefold())]


def _alike(first: str, second: str) -> bool:
    one, other = _words(first), _words(second)
    return _decisive(one) == _decisive(other) and (
        fuzz.ratio(" ".join(one), " ".join(other), score_cutoff=NEAR_DUPLICATE) > 0
    )


def _decisive(words: Iterable[str]) -> set[str]:
    """The small words and figures that turn a lesson into another one."""
    return {word for word in words if word in _OPPOSITES or word.isdigit()}
