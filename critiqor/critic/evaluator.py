"""The evaluator plugin API: the one import that an author needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from critiqor.critic.cases import Case, Entry
from critiqor.critic.model import Model
from critiqor.runs.evaluations import Status

__all__ = ["Case", "Entry", "Evaluator", "Outcome"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str
    score: float | None = None
    """From 0 to 1."""
    evidence: Sequence[Entry] = ()
    figures: Mapping[str, float] = field(default_factory=dict, kw_only=True)
    """Measurements for `Evaluator.summarize`."""

    @classmethod
    def of(cls, passed: bool, reason: str, evidence: Sequence[Entry] = ()) -> Self:
        return cls("passed" if passed else "failed", reason, float(passed), evidence)


@dataclass
class Evaluator:
    """Subclass this, and name the class in the entry point group `critiqor.evaluators`."""

    models: Sequence[Model] = ()
    """The judge and the second judge, as far as the user named them."""

    models_needed: ClassVar[int] = 0
    by_default: ClassVar[bool] = True
    """False: it runs only when it is asked for."""

    def evaluate(self, case: Case) -> Outcome:
        """May be called from several threads at once."""
        raise NotImplementedError

    def summarize(self, results: Sequence[tuple[Case, Outcome]]) -> str | None:
        """What the judged cases show together, beyond how many passed."""
        return None
