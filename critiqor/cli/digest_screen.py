"""The digest in the terminal, cut to fit one screen."""

import math
import textwrap
from collections.abc import Iterator
from itertools import chain

from critiqor.cli.columns import aligned, cut, width_of
from critiqor.fleet import digest_words as words
from critiqor.fleet.digest import Digest, Look
from critiqor.fleet.remedies import Fix, Trend
from critiqor.wording import counted, dollars, printable

MOST_PATTERNS = 2
ROOMY = ((10, 6), (7, 5), (5, 4), (4, 3), (3, 3))
TIGHT = ((4, 3), (3, 3), (3, 2), (2, 2), (2, 1), (1, 1))
"""How many runs and how many rates to list: with blank lines between the parts, and without."""
NARROW = 100


def screen(digest: Digest, width: int, height: int) -> list[str]:
    """It leaves a line for the prompt."""
    roomy = (list(_lines(digest, width, *size)) for size in ROOMY)
    tight = (list(filter(None, _lines(digest, width, *size))) for size in TIGHT)
    for lines in chain(roomy, tight):
        if sum(math.ceil(width_of(line) / width) or 1 for line in lines) < height:
            break
    return lines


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
        yield from aligned((_look(look, width) for look in looks), width, yielding=(2, 4))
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


def _look(look: Look, width: int) -> tuple[str, ...]:
    place = f"{look.agent} in {look.project}" if look.project and width >= NARROW else look.agent
    return f"  {look.run_id}", look.outcome or "unknown", place, _cost(look), look.why


def _cost(item: Look | Fix, lead: str = "") -> str:
    return "" if item.dollars is None else f"{lead}{'≥' * item.lower_bound}{dollars(item.dollars)}"


def _fix(number: int, fix: Fix, width: int) -> Iterator[str]:
    """What is to be pasted is neither cut nor broken, so that it can be copied."""
    opening = f"  {number}. {fix.fault}: {words.reach(fix)}. "
    if fix.paste:
        heading = f"{opening}{words.destination(fix)}:"
        others = f" and {len(fix.into) - 1} more" if fix.into[1:] else ""
        brief = (
            f"  {number}. {fix.fault}: {counted(fix.runs, 'run')}{_cost(fix, ', ')}. Paste into {fix.into[0]}"
        )
        yield heading if len(heading) <= width else f"{brief}{others}:"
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
