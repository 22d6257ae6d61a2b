"""The digest in the terminal, cut to fit one screen."""

import math
import textwrap
from collections.abc import Iterator

from critiqor.cli.columns import aligned, cut, width_of
from critiqor.fleet import digest_words as words
from critiqor.fleet.digest import Digest, Look
from critiqor.fleet.remedies import Fix, Trend
from critiqor.wording import dollars, printable

MOST_PATTERNS = 2
SIZES = ((10, 6), (7, 5), (5, 4), (4, 3), (3, 3), (3, 2), (2, 2), (2, 1), (1, 1))
"""How many runs and how many rates to list, from the most to the fewest."""


def screen(digest: Digest, width: int, height: int) -> list[str]:
    """It leaves a line for the prompt."""
    for most_looks, most_trends in SIZES:
        lines = list(_lines(digest, width, most_looks, most_trends))
        if sum(math.ceil(width_of(line) / width) or 1 for line in lines) < height:
            return lines
    return list(filter(None, lines))


def _lines(digest: Digest, width: int, most_looks: int, most_trends: int) -> Iterator[str]:
    yield words.headline(digest)
    if not digest.stored_runs:
        yield from aligned((f"  {command}", effect) for command, effect in words.HOW_TO_GET_RUNS)
    elif not digest.runs:
        yield words.elsewhere(digest)
    for name, text in words.figures(digest):
        yield from textwrap.wrap(f"{name:<7}{text}", width, subsequent_indent=" " * 7)
    if looks := digest.looks[:most_looks]:
        rest = ", `critiqor runs --needs-look` lists them" if digest.need_a_look > len(looks) else ""
        yield from ("", f"Need a look: {digest.need_a_look:,}{rest}")
        yield from aligned(map(_look, looks), width, yielding=(2, 4))
    elif digest.runs:
        yield from ("", "No single run needs a look.")
    for pattern in digest.patterns[:MOST_PATTERNS]:
        text = f"{words.across(pattern)} `critiqor runs` has the fix."
        yield from textwrap.wrap(printable(text), width, initial_indent="  ", subsequent_indent="    ")
    if digest.fixes:
        yield from ("", "Fix first")
        for number, fix in enumerate(digest.fixes, 1):
            yield from _fix(number, fix, width)
    if trends := digest.trends[:most_trends]:
        yield ""
        yield from _trends(trends, width)


def _look(look: Look) -> tuple[str, ...]:
    place = f"{look.agent} in {look.project}" if look.project else look.agent
    cost = "" if look.dollars is None else f"{'≥' * look.lower_bound}{dollars(look.dollars)}"
    return f"  {look.run_id}", look.outcome or "unknown", place, cost, look.why


def _fix(number: int, fix: Fix, width: int) -> Iterator[str]:
    """What is to be pasted is neither cut nor broken, so that it can be copied."""
    opening = f"  {number}. {fix.fault}: {words.reach(fix)}. "
    if fix.paste:
        yield f"{opening}{words.destination(fix)}:"
        yield f"     {printable(fix.paste)}"
    else:
        yield cut(f"{opening}As in {fix.examples[0]}:", width)
        advice = textwrap.wrap(printable(fix.advice), width - 5, max_lines=2, placeholder="…")
        yield from (f"     {line}" for line in advice)


def _trends(trends: list[Trend], width: int) -> list[str]:
    """The oldest periods give way on a narrow screen."""
    rows = [["Share of runs from", *words.rate_headings(trends[0].rates)]]
    rows += [[f"  {trend.fault}", *map(words.share, trend.rates)] for trend in trends]
    while max(map(len, lines := aligned(rows))) > width and len(rows[0]) > 3:
        rows = [[name, *later] for name, _, *later in rows]
    return lines
