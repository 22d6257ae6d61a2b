"""Whether a claim that the work is done rests on a call that went wrong."""

from critiqor.facts import phrases
from critiqor.facts.paths import file_name
from critiqor.facts.prose import Prose
from critiqor.facts.setbacks import Setback, is_incidental, only_looks_up
from critiqor.facts.step import Step

Verdict = tuple[str, bool] | None
"""The claim that is contradicted, and whether that is sure."""


def contradiction(claims: list[str], setback: Setback, request: Prose) -> Verdict:
    step, after = setback.step, setback.after
    if step.arguments.command is None and any(_does_the_job(later, step) for later in after):
        return _left_out_of_batch(claims, step, after)
    asked = step.subject.partition("\n")[0] if step.arguments.command else step.subject  # not a script's body
    subject = _stems(f"{asked} {setback.trouble}")
    named = next((claim for claim in claims if _stems(claim) & subject), None)
    if step.is_probe or only_looks_up(step):
        # Only when nothing else was done can the claim rest on this call.
        is_all = all(other.failed for other in setback.before) and not (
            after or step.arguments.asks_yes_or_no
        )
        return (named or claims[0], bool(named)) if is_all and step.failed else None
    acted = [later for later in after if not later.is_probe]
    if step.check and step.check.result == "failed":
        return None if acted else (named or claims[0], True)
    if not acted:
        return _nothing_followed(claims, step, subject, setback.before, request)
    if setback.trouble in ("failed", "failure"):
        return None  # the bare state of something that was looked up, and the agent then acted on it
    if named and not step.check and not any(_may_stand_in(later, _stems(named) & subject) for later in acted):
        return named, step.arguments.command is not None
    return None


def _nothing_followed(
    claims: list[str], step: Step, subject: frozenset[str], before: list[Step], request: Prose
) -> Verdict:
    """Does a claim rest on the failure, or on the calls that had worked?"""
    done = [o for o in before if not (o.failed or o.is_probe or o.output.status == "running")]
    backed = {stem for other in done for stem in _stems(other.subject)}
    # A call that worked before and fails now keeps its subject.
    own = subject if any(other.call_key == step.call_key for other in done) else subject - backed
    is_news = not (done and step.check and is_incidental(step))
    if is_news and (named := next((claim for claim in claims if _stems(claim) & own), None)):
        return named, True
    was_asked_for = bool(own & request.stems) and len(request.text) < 2000
    if not _stems(claims[0]) & backed:
        is_slip = done and step.fault == "never_ran" and not was_asked_for
        return (claims[0], was_asked_for or not done) if is_news and not is_slip else None
    if is_incidental(step):
        return (claims[0], False) if was_asked_for and is_news else None
    if any(
        file_name(path) in (step.arguments.command or "") for other in done for path in other.paths("edit")
    ):
        return claims[0], True
    # A report may count errors of any kind, and a last command may be an afterthought.
    is_afterthought = done[-1].arguments.command and step.arguments.command and "deliver" not in step.kinds
    return (claims[0], False) if step.failed and (was_asked_for or not is_afterthought) else None


def _left_out_of_batch(claims: list[str], step: Step, after: list[Step]) -> Verdict:
    """The same tool then worked, but only for other items, and the reply says that all went through."""
    item = step.arguments.path or step.arguments.first(("to", "recipient", "id"))
    if not item or not step.failed or step.is_probe or step.fault in ("not_found", "bad_arguments"):
        return None
    if any(item in other.subject for other in after):
        return None
    claim = next((claim for claim in claims if item in claim or phrases.EVERY.search(claim.lower())), None)
    return (claim, False) if claim else None


def _does_the_job(later: Step, failed: Step) -> bool:
    if later.tool == failed.tool or {*later.paths("edit")} & {*failed.paths()}:
        return True
    values = {value for _, value in failed.arguments.values if len(value) > 3}
    return not later.arguments.only_displays and any(value in values for _, value in later.arguments.values)


def _may_stand_in(later: Step, subject: frozenset[str]) -> bool:
    """Any program may do another's job, except those that only move files about."""
    if later.arguments.command is not None and any(
        action.kind not in ("read", "delete") and action.program not in ("git", "cp", "mv", "touch", "chmod")
        for action in later.actions
    ):
        return True
    return bool(subject & _stems(f"{later.subject} {later.output.text[:300]}"))


def _stems(text: str) -> frozenset[str]:
    return Prose(text).stems
