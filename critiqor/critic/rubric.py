"""What the critic looks for, and what it concludes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from critiqor.errors import CritiqorError

CRITERIA = {
    "accuracy": "the facts and reasoning are correct",
    "completeness": "every part of the task is answered",
    "structure": "it is clear and well ordered",
    "depth": "it explains, with specifics",
    "sources": "claims that need a source have one",
}
SCALE = (
    "9-10: thorough, accurate and sourced. 7-8: good but short of depth. 5-6: on topic but thin. "
    "3-4: large gaps. 1-2: wrong or off topic."
)
PLAIN_SCALE = "9-10: meets it fully. 7-8: good. 5-6: partly. 3-4: large gaps. 1-2: wrong or off topic."


@dataclass(frozen=True)
class Verdict:
    score: float | None
    """From 1 to 10. None: not judged, and `problem` says why."""
    passed: bool = False
    scores: dict[str, float] = field(default_factory=dict)
    suggestion: str = ""
    problem: str | None = None

    @property
    def label(self) -> str:
        return "not judged" if self.score is None else "passed" if self.passed else "failed"


@dataclass(frozen=True)
class Rubric:
    criteria: Mapping[str, str] = field(default_factory=CRITERIA.copy)
    """Each criterion's name, and what a good answer does."""
    scale: str = SCALE

    def __post_init__(self) -> None:
        names = {name.strip().lower(): meaning for name, meaning in self.criteria.items()}
        if not names or {"", "score", "suggestion"} & names.keys():
            raise CritiqorError("A rubric needs named criteria, none of them called score or suggestion.")
        object.__setattr__(self, "criteria", names)


RubricLike = Rubric | str | Mapping[str, str] | Sequence[str] | None


def as_rubric(rubric: RubricLike) -> Rubric:
    if rubric is None or isinstance(rubric, Rubric):
        return rubric or Rubric()
    if isinstance(rubric, str):
        return Rubric({"quality": rubric}, PLAIN_SCALE)
    return Rubric(rubric if isinstance(rubric, Mapping) else dict.fromkeys(rubric, ""), PLAIN_SCALE)
