"""The digest as an alert."""

from critiqor.alerts.message import Alert
from critiqor.fleet import digest_words as words
from critiqor.fleet.digest import Digest, Look, digest_of
from critiqor.fleet.remedies import Fix
from critiqor.fleet.search import current_summaries
from critiqor.fleet.spend import Spending
from critiqor.runs.store import RunStore
from critiqor.settings import Settings
from critiqor.wording import excerpt

MOST_ROWS = 3
"""Some chat services take only 2,000 characters."""


def due_digest(store: RunStore, settings: Settings, since: float, until: float) -> Alert | None:
    """For an outbox, which sends one for each `until`. None if no run was at work. It blocks."""
    summaries = current_summaries(store, lambda: settings)
    digest = digest_of(summaries, Spending(store.root, settings.prices), since, until)
    return digest_alert(digest, include_text=settings.alerts.include_text) if digest.runs else None


def digest_alert(digest: Digest, *, include_text: bool) -> Alert:
    lines = [words.headline(digest), *(f"{name}: {text}" for name, text in words.figures(digest))]
    if digest.looks:
        lines.append(f"Need a look: {digest.need_a_look:,}")
        lines += (_look(look, include_text=include_text) for look in digest.looks[:MOST_ROWS])
    lines += map(words.across, digest.patterns[:MOST_ROWS])
    if digest.trends:
        lines.append("Share of runs, oldest period first:")
        lines += (f"- {t.fault}: {' '.join(map(words.share, t.rates))}" for t in digest.trends[:MOST_ROWS])
    fixes = [_fix(fix, include_text=include_text) for fix in digest.fixes]
    spend = digest.spend
    return Alert(
        id=f"digest-{digest.until:.0f}",
        kind="digest",
        severity="low",
        cause="\n".join(lines),
        fix="\n".join(fixes) or "Nothing to change.",
        tokens=spend.tokens,
        dollars=None if spend.unpriced_calls else spend.dollars,
        known_dollars=spend.dollars,
    )


def _look(look: Look, *, include_text: bool) -> str:
    why = excerpt(look.why, 120) if include_text else ", ".join(look.faults[:MOST_ROWS])
    return f"- {look.run_id} ({look.agent}), {look.outcome or 'unknown'}{': ' * bool(why)}{why}"


def _fix(fix: Fix, *, include_text: bool) -> str:
    if fix.paste:
        advice = f"{words.destination(fix)}: {fix.paste}"
    elif include_text:
        advice = excerpt(fix.advice, 200)
    else:
        advice = f"{fix.title} `critiqor show {fix.examples[0]}` has the fix."
    return f"{fix.fault}, {words.reach(fix)}. {advice}"
