"""The digest's sentences, the same in the terminal, in Markdown and in an alert. None quotes a run."""

from datetime import datetime

from critiqor.fleet.digest import Digest, Spent
from critiqor.fleet.moments import minute_of
from critiqor.fleet.patterns import Pattern
from critiqor.fleet.remedies import Fix, Rate
from critiqor.wording import counted, dollars

DAY = 86_400
HOW_TO_GET_RUNS = (
    ("critiqor diagnose", "reads the sessions that your agents have already stored"),
    ("critiqor setup", "records every session from now on"),
    ("critiqor demo", "shows a sample run"),
)
_ACTS = {
    "refused": ("refused", "call", "calls"),
    "asked": ("asked you about", "call", "calls"),
    "stopped": ("stopped", "turn", "turns"),
    "sent_back": ("sent back", "finish", "finishes"),
    "noted": ("noted", "doubtful finish", "doubtful finishes"),
    "dry_run": ("would have acted", "time", "times"),
}


def headline(digest: Digest) -> str:
    live = f", {digest.live:,} live" if digest.live else ""
    runs = counted(digest.runs, "run") if digest.runs else "No runs"
    return f"{runs} from {minute_of(digest.since)} to {minute_of(digest.until)}{live}"


def figures(digest: Digest) -> list[tuple[str, str]]:
    if not digest.runs:
        return []
    work = ", ".join(f"{count.runs:,} {count.name}" for count in digest.outcomes)
    unseen = digest.runs_without_usage
    spend = _spend(digest) + (f"; {counted(unseen, 'run')} counted no tokens" if unseen else "")
    return [("Work", work), ("Spend", spend), ("Guard", _guard(digest.guard))]


def elsewhere(digest: Digest) -> str:
    """For a period with no runs, in a folder that has some."""
    latest = minute_of(digest.latest_activity or 0)
    return (
        f"The folder holds {counted(digest.stored_runs, 'run')}, last active at {latest}. "
        f"`critiqor digest --since {latest[:10]}` starts on that day."
    )


def across(pattern: Pattern) -> str:
    return f"{pattern.runs[0]} to {pattern.runs[-1]}: {pattern.summary}"


def reach(fix: Fix) -> str:
    parts = [counted(fix.runs, "run")]
    if fix.dollars:
        parts[0] += f" costing {dollars(fix.dollars, at_least=fix.lower_bound)}"
    if fix.wasted_dollars:
        parts.append(f"{dollars(fix.wasted_dollars, at_least=fix.lower_bound)} wasted")
    return ", ".join(parts)


def destination(fix: Fix) -> str:
    *others, last = fix.into
    return f"Paste into {', '.join(others)} and {last}" if others else f"Paste into {last}"


def rate_headings(rates: list[Rate]) -> list[str]:
    """When each period starts."""
    length = rates[1].start - rates[0].start
    pattern = "%m-%d" if length > DAY - 60 else "%a %H:%M" if length * len(rates) > DAY else "%H:%M"
    pattern = "%Y-%m-%d" if length * len(rates) > 365 * DAY else pattern
    return [datetime.fromtimestamp(max(rate.start, 0)).strftime(pattern) for rate in rates]


def share(rate: Rate) -> str:
    """A share of few runs would claim too much."""
    if not rate.runs:
        return "-"
    if rate.runs < 10:
        return f"{rate.with_fault}/{rate.runs}"
    percent = 100 * rate.with_fault / rate.runs
    return "<1%" if 0 < percent < 1 else f"{percent:.0f}%"


def _spend(digest: Digest) -> str:
    now, before = digest.spend, digest.spend_before
    text = _amount(now) if now.calls or now.dollars else "no model call was recorded"
    if not (before.calls or before.dollars):
        return f"{text}; none in the period before"
    is_exact = not (now.unpriced_calls or before.unpriced_calls)
    change = (
        f" ({now.dollars / before.dollars - 1:+,.0%})" if is_exact and now.dollars and before.dollars else ""
    )
    return f"{text}; {_amount(before)} in the period before{change}"


def _amount(spent: Spent) -> str:
    if spent.dollars is None:
        return f"{counted(spent.tokens, 'token')} with no price" if spent.tokens else "unknown"
    return dollars(spent.dollars, at_least=bool(spent.unpriced_calls))


def _guard(acts: dict[str, int]) -> str:
    said = {
        act: f"{verb} {counted(acts[act], *nouns)}" for act, (verb, *nouns) in _ACTS.items() if act in acts
    }
    if "put_right" in acts and "sent_back" in said:
        said["sent_back"] += f" ({acts['put_right']:,} put right)"
    return ", ".join(said.values()) or "did not act"
