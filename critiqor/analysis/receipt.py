"""The receipt for a piece of work: what changed, what was checked since, and what the reply claims."""

from critiqor.diagnosis import ChangedFile, CheckRun, Receipt, WeighedClaim
from critiqor.facts.paths import is_disposable
from critiqor.facts.proof import verdict_of
from critiqor.facts.trials import since_last_change
from critiqor.facts.turn import Turn
from critiqor.wording import excerpt

MOST_FILES = 30
MOST_CHECKS = 8
MOST_CLAIMS = 8

_GRAVEST_FIRST = ("contradicted", "unbacked", "backed")


def receipt_of(turn: Turn) -> Receipt:
    changed = turn.workspace.changed.items()
    files = [(path, seq) for path, seq in changed if seq >= turn.start.seq and not is_disposable(path)]
    tries = since_last_change(turn.workspace)[1]
    steps = {d.step.call_key: d.step for d in tries if d.action.check and d.step.output.seq >= turn.start.seq}
    checks = [
        CheckRun(
            command=excerpt(step.subject, 120),
            kind=check.kind,
            result=check.result,
            summary=verdict_of(check),
            event=step.output.id,
        )
        for step in steps.values()
        for check in step.checks
    ]
    gravest_first = sorted(turn.claims, key=lambda claim: _GRAVEST_FIRST.index(claim.status))
    # One sentence may make several claims, and the gravest stands for it.
    distinct = [
        c for at, c in enumerate(gravest_first) if all(c.text != other.text for other in gravest_first[:at])
    ]
    claims = [
        WeighedClaim(
            text=excerpt(claim.text, 200),
            status=claim.status,
            why=claim.why,
            evidence=[*(step.output.id for step in claim.steps), claim.message.id],
        )
        for claim in distinct
    ]
    return Receipt(
        files=[ChangedFile(path=excerpt(path, 200), event=f"e{seq}") for path, seq in files[:MOST_FILES]],
        more_files=len(files[MOST_FILES:]),
        checks=checks[-MOST_CHECKS:],
        claims=claims[:MOST_CLAIMS],
    )
