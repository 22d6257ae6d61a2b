"""What changed from one version of an agent to the next, over many cases."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, quantiles

from critiqor.errors import CritiqorError
from critiqor.history.cases import Attempts, pair
from critiqor.history.sources import Subject
from critiqor.sdk.values import JsonReady
from critiqor.wording import counted, dollars

FEWEST_FOR_AN_INTERVAL = 5
RESAMPLES = 1000
MOST_NAMED = 10


@dataclass(frozen=True)
class Change:
    """Means over the paired cases."""

    before: float
    after: float
    interval: tuple[float, float] | None
    """The 95% interval of `after - before`."""

    def described(self, written: Callable[[float], str]) -> tuple[str, str, str, str]:
        def signed(amount: float) -> str:
            return f"{'-' if amount < 0 else '+'}{written(abs(amount))}"

        interval = " to ".join(map(signed, self.interval)) if self.interval else "too few cases"
        return written(self.before), written(self.after), signed(self.after - self.before), interval


@dataclass(frozen=True)
class ChangedCase:
    case: str
    before: str
    after: str
    """The ids of the latest runs."""
    fault: str


@dataclass(frozen=True)
class VersionComparison(JsonReady):
    cases: int
    broke: list[ChangedCase]
    mended: list[ChangedCase]
    only_before: list[str]
    only_after: list[str]
    broken: Change
    """The share of cases, 0 to 1."""
    trust: Change
    cost: Change | None
    """Dollars for one case. None unless every run has a price."""
    outcomes: dict[str, Change]
    """The share of runs in each state. Empty unless every run has one."""

    def rows(self) -> list[tuple[str, ...]]:
        """Each figure's name, before, after, change and interval."""
        shares = {"broken cases": self.broken, **{f"outcome {k}": v for k, v in self.outcomes.items()}}
        cost = self.cost.described(dollars) if self.cost else ("unknown", "unknown", "", "")
        return [
            *((name, *change.described("{:.0%}".format)) for name, change in shares.items()),
            ("trust score", *self.trust.described("{:.1f}".format)),
            ("cost of a case", *cost),
        ]

    def headline(self) -> str:
        mended = f"{len(self.mended):,} {'was' if len(self.mended) == 1 else 'were'} mended"
        return f"Of {counted(self.cases, 'case')}, {len(self.broke):,} broke and {mended}."

    def lines(self) -> list[str]:
        changed = [
            f"{verb}: {case.case} ({case.before} to {case.after}): {tense}{case.fault}"
            for verb, tense, cases in (("Broke", "", self.broke), ("Mended", "before, ", self.mended))
            for case in cases
        ]
        unpaired = (("Only before", self.only_before), ("Only after", self.only_after))
        return changed + [f"{label}: {some_of(names)}." for label, names in unpaired if names]


def compare_versions(before: Sequence[Subject], after: Sequence[Subject]) -> VersionComparison:
    pairing = pair(before, after)
    pairs = pairing.pairs
    if not pairs:
        raise CritiqorError(
            "The two versions have no case in common. Give them the same requests, or name each case with "
            "save_evaluation(case=...)."
        )

    def change(measure: Callable[[Attempts], float]) -> Change:
        return _change([measure(old) for old, _ in pairs], [measure(new) for _, new in pairs])

    everything = [attempts for both in pairs for attempts in both]
    states = Counter(record.outcome for attempts in everything for record in attempts.records)
    is_priced = all(attempts.cost is not None for attempts in everything)
    return VersionComparison(
        cases=len(pairs),
        broke=[_changed(old, new, new.fault) for old, new in pairs if new.fault and not old.fault],
        mended=[_changed(old, new, old.fault) for old, new in pairs if old.fault and not new.fault],
        only_before=[attempts.name for attempts in pairing.only_before],
        only_after=[attempts.name for attempts in pairing.only_after],
        broken=change(lambda attempts: bool(attempts.fault)),
        trust=change(lambda attempts: attempts.trust),
        cost=change(lambda attempts: attempts.cost or 0) if is_priced else None,
        outcomes={state: change(_share_of(state)) for state in states if state and None not in states},
    )


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _changed(old: Attempts, new: Attempts, fault: str) -> ChangedCase:
    return ChangedCase(new.name, old.records[-1].run_id, new.records[-1].run_id, fault)


def _share_of(state: str) -> Callable[[Attempts], float]:
    return lambda attempts: fmean(record.outcome == state for record in attempts.records)


def _change(before: list[float], after: list[float]) -> Change:
    """By a seeded bootstrap over the cases, since neither shares nor costs are near normal."""
    differences = [new - old for old, new in zip(before, after, strict=True)]
    interval = None
    if len(differences) >= FEWEST_FOR_AN_INTERVAL:
        chance = random.Random(0)
        means = [fmean(chance.choices(differences, k=len(differences))) for _ in range(RESAMPLES)]
        cuts = quantiles(means, n=40)
        interval = (cuts[0], cuts[-1])
    return Change(fmean(before), fmean(after), interval)
