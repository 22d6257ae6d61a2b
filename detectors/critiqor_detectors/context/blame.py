"""Ties an effect of a full context to the loop or the huge result that filled it."""

from critiqor.detector import Cause, Series, Step, counted


def filled_by(calls: Series[Step]) -> Cause:
    repeats = f" in {calls.count:,} identical calls" if calls.count > 1 else ""
    size = counted(calls.total, "character")
    return Cause(calls.first.output, f"`{calls.first.tool}` put {size} into the context{repeats}.")
