"""Prints a measured figure beside its target."""

from collections.abc import Sequence


def report(
    what: str, value: float, unit: str, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    target = ""
    if at_least is not None:
        target = f"target at least {at_least:,}: {'met' if value >= at_least else 'MISSED'}"
    elif at_most is not None:
        target = f"target at most {at_most:,}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{what:<52} {f'{figure} {unit}':<32} {target}".rstrip(), flush=True)


def p95(values: Sequence[float]) -> float:
    return sorted(values)[int(0.95 * (len(values) - 1))]
