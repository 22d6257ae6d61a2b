"""The digest as Markdown, for an issue, a chat or a job's summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from critiqor.fleet import digest_words as words
from critiqor.fleet.digest import Digest, Look
from critiqor.server.report.markdown import as_text
from critiqor.wording import dollars, printable

MOST_ROWS = 10


def markdown(digest: Digest) -> str:
    return "\n\n".join(filter(None, _blocks(digest)))


def _blocks(digest: Digest) -> Iterator[str]:
    yield f"# {words.headline(digest)}"
    if not digest.stored_runs:
        yield "\n".join(f"- `{command}` {effect}." for command, effect in words.HOW_TO_GET_RUNS)
    elif not digest.runs:
        yield words.elsewhere(digest)
    yield "\n".join(f"- **{name}:** {text}" for name, text in words.figures(digest))
    if digest.looks:
        yield f"## Need a look: {digest.need_a_look:,}"
        headings = ("run", "outcome", "agent", "project", "cost", "task", "why")
        yield _table(headings, map(_look, digest.looks[:MOST_ROWS]))
    if digest.patterns:
        yield "## Across runs"
        yield "\n".join(f"- {as_text(f'{words.across(found)} {found.fix}')}" for found in digest.patterns)
    if digest.fixes:
        yield "## Fix first"
    for number, fix in enumerate(digest.fixes, 1):
        yield f"### {number}. {as_text(fix.fault)}: {words.reach(fix)}"
        yield as_text(f"{fix.title} In {fix.examples[0]}: {fix.advice}")
        if fix.paste:
            yield as_text(f"{words.destination(fix)}:")
            yield f"    {printable(fix.paste)}"
    if trends := digest.trends[:MOST_ROWS]:
        yield "## Recurring faults"
        rows = ([trend.fault, *map(words.share, trend.rates)] for trend in trends)
        yield _table(["share of runs from", *words.rate_headings(trends[0].rates)], rows)


def _look(look: Look) -> tuple[str, ...]:
    cost = dollars(look.dollars, at_least=look.lower_bound)
    return look.run_id, look.outcome or "unknown", look.agent, look.project or "", cost, look.task, look.why


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def _cell(text: str) -> str:
    """A bar ends a cell even inside code."""
    return re.sub(r"(?<!\\)\|", r"\\|", as_text(text))
