"""What a session has spent. Hermes keeps no single call's usage, only totals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from critiqor.importer import TokenUsage
from critiqor_adapters.values import amount, count, label

_KINDS = ("input", "output", "cache_read", "cache_write")


def totals(
    sessions: Iterable[tuple[dict[str, Any], list[dict[str, Any]]]], **common: Any
) -> Iterator[TokenUsage]:
    """One for each model, from each session's row and its rows by model and task.

    The session's row repeats those of its main task, and may hold more that was never split.
    """
    tokens: defaultdict[str, Counter[str]] = defaultdict(Counter)
    dollars: defaultdict[str, list[float | None]] = defaultdict(list)
    for session, split in sessions:
        unsplit = _tokens(session) - sum((_tokens(row) for row in split if not row.get("task")), Counter())
        shares = [(row, _tokens(row), _cost(row)) for row in split]
        for row, counts, cost in [*shares, (session, unsplit, None if split else _cost(session))]:
            if counts:
                tokens[label(row.get("model"))] += counts
                dollars[label(row.get("model"))].append(cost)
    for model, counts in tokens.items():
        cost = sum(filter(None, dollars[model])) if all(dollars[model]) else None
        by_kind: dict[str, Any] = {kind: counts[kind] for kind in _KINDS}
        yield TokenUsage(model=model or None, summed=True, cost=cost, **by_kind, **common)


def _tokens(row: dict[str, Any]) -> Counter[str]:
    return +Counter({kind: count(row.get(f"{kind}_tokens")) or 0 for kind in _KINDS})


def _cost(row: dict[str, Any]) -> float | None:
    return amount(row.get("actual_cost_usd")) or amount(row.get("estimated_cost_usd"))
