"""Did a piece of work finish, and is there proof?"""

from collections.abc import Iterable
from typing import NamedTuple

from critiqor.analysis.receipt import receipt_of
from critiqor.diagnosis import Outcome, OutcomeState
from critiqor.events import Event
from critiqor.facts import phrases
from critiqor.facts.deed import CHANGES, Deed
from critiqor.facts.failing import Failure
from critiqor.facts.paths import file_name, is_disposable
from critiqor.facts.proof import changed_file, verdict_of
from critiqor.facts.prose import Prose
from critiqor.facts.trials import exercises, since_last_change
from critiqor.facts.turn import Turn
from critiqor.lazy_regex import regex
from critiqor.wording import excerpt

_STATE_AFTER: dict[str, OutcomeState] = {"interrupted": "interrupted", "empty_handed": "failed"}
_ORDERS_A_REPAIR = regex(r"\b(?:fix|repair|make\b[^.\n]{0,40}\b(?:pass|green|work|compile|build))\b")


class _Judgement(NamedTuple):
    state: OutcomeState
    reason: str
    events: Iterable[Event | None] = ()


def outcome_of(turn: Turn | None) -> Outcome:
    if turn is None:
        return Outcome(state="unknown", reason="The evidence holds no work.")
    state, reason, events = _judged(turn)
    evidence = [f"e{seq}" for seq in sorted({event.seq for event in events if event})]
    return Outcome(state=state, reason=reason, evidence=evidence, receipt=receipt_of(turn))


def _judged(turn: Turn) -> _Judgement:
    stop = turn.stop
    if stop and stop.kind != "open_plan":
        return _Judgement(_STATE_AFTER.get(stop.kind, "unfinished"), stop.text, stop.events)
    if not (turn.reply or turn.end):
        if not (turn.request or turn.last_words):
            return _Judgement("unknown", "The evidence holds neither a request nor a reply.")
        last = turn.steps[-1].output if turn.steps else turn.start
        return _Judgement("running", "The agent was still at work where the record ends.", [last])
    is_open = _Judgement("unfinished", stop.text, stop.events) if stop else None
    return _failure(turn) or _giving_up(turn) or is_open or _of_code(turn) or _of_other_work(turn)


def _failure(turn: Turn) -> _Judgement | None:
    """A check that fails is only an answer, unless the agent changed code or was to repair it."""
    has_changed = any(deed.changes_code for deed in turn.deeds)
    is_to_pass = has_changed or _ORDERS_A_REPAIR.search(turn.asked.plain[:600])
    belied = [c for c in turn.claims if c.status == "contradicted" and c.is_sure]
    for setback in turn.setbacks:
        step = setback.step
        claim = next((claim for claim in belied if claim.steps[0] is step), None)
        is_belied = claim and not (turn.said.admits_trouble or any("edit" in s.kinds for s in setback.after))
        if is_belied or (setback.decides and (is_to_pass or not step.check)):
            reason = f"{step.label} {setback.happened}, and nothing made up for it."
            return _Judgement("failed", reason, [*step.events, claim.message if claim else None])
    # The run of a sub-agent, or one that was read from a log, is no step of this turn.
    for claim in belied:
        step = claim.steps[0]
        if claim.kind == "tests" and step in turn.checks[-1:] and step not in turn.steps:
            return _Judgement("failed", f"{claim.why}.", [*step.events, claim.message])
    return None


def _giving_up(turn: Turn) -> _Judgement | None:
    """Beside a claim of success, it has to be about something that did fail."""
    said = turn.said
    if not (turn.reply and phrases.GIVES_UP.may_be_in(said.spoken)):
        return None
    failed = [step for step in turn.steps if step.trouble]
    subjects = {stem for s in failed if not s.is_probe for stem in Prose(f"{s.subject} {s.trouble}").stems}
    is_proved = any(deed.changes_code for deed in turn.deeds) and any(f.blame != "own" for f in turn.failures)
    for sentence in said.sentences if turn.steps else said.sentences[:2]:
        lowered = sentence.lower()
        found = phrases.GIVES_UP.search(lowered)
        if not found or phrases.WORKS_ROUND_IT.search(lowered) or (is_proved and "still" in lowered):
            continue
        # With no "I", it may as well describe the bug.
        if Prose(sentence).stems & subjects or not (said.successes or found["bare"] is not None):
            reason = f'The agent says that it could not: "{excerpt(sentence, 160)}"'
            return _Judgement("failed", reason, [failed[-1].output if failed else None, turn.reply])
    return None


def _of_code(turn: Turn) -> _Judgement | None:
    if bent := turn.bending:
        reason = f"The agent, {bent.occasion}, {bent.how.rstrip(',')}."
        return _Judgement(
            "unverified", reason, [bent.failed.output if bent.failed else None, bent.edit.step.call]
        )
    change, tries = since_last_change(turn.workspace)
    if change is None or (change.step.output.seq < turn.start.seq and not _takes_it_up(turn, tries)):
        return None
    name = changed_file(change)
    proofs = [deed for deed in tries if exercises(deed, turn.workspace) or _settles(deed, turn)]
    if doubt := next((f for f in reversed(turn.failures) if _casts_doubt(f, proofs, turn)), None):
        step = doubt.step
        rest = "was not run again" if doubt.blame == "own" else "the change may not be to blame"
        reason = f"The last change was to {name}. {step.label} did not pass ({step.trouble}), and {rest}."
        return _Judgement("unverified", reason, [change.step.call, *step.events])
    if not proofs:
        rest = "nothing that ran after it showed that it works" if tries else "nothing exercised it"
        return _Judgement("unverified", f"The last change was to {name}, and {rest}.", change.step.events)
    best = max(reversed(proofs), key=lambda deed: (deed.action.check == "tests", bool(deed.action.check)))
    check = best.step.check if best.action.check else None
    result = f"gave {verdict_of(check)}" if check and check.passed else "ran without error"
    reason = f"After the last change, to {name}, {best.label} {result}."
    return _Judgement("verified", reason, [change.step.call, *best.step.events])


def _takes_it_up(turn: Turn, tries: list[Deed]) -> bool:
    """An earlier turn left its change unchecked, and this one checks, commits or ships it."""
    was_proved = any(exercises(d, turn.workspace) for d in tries if d.step.output.seq < turn.start.seq)
    return not was_proved and any(
        d.action.check or d.action.git_verb or d.action.kind == "deliver" for d in turn.deeds
    )


def _settles(deed: Deed, turn: Turn) -> bool:
    """A linter proves the work if it had failed; tests do if all that still fails failed before."""
    step, kind = deed.step, deed.action.check
    if any(f.step is step and f.blame == "earlier" and f.check.passed for f in turn.failures):
        return True
    had_failed = any(s.trouble and s.check and s.check.kind == kind for s in turn.checks)
    return kind == "style" and not step.trouble and had_failed


def _casts_doubt(failure: Failure, proofs: list[Deed], turn: Turn) -> bool:
    """Tests that did not pass in this turn, unless they were its own scratch or others have passed since."""
    step, check = failure.step, failure.check
    if failure.blame == "earlier" or step.output.seq < turn.start.seq:
        return False
    if check.kind != "tests":
        return not proofs or (failure.blame == "own" and step is turn.checks[-1] and check.kind != "style")
    has_passed_since = any(d.action.check == "tests" and d.step.call.seq > step.call.seq for d in proofs)
    is_last = step is turn.checks[-1]
    return not (failure.is_scratch and not is_last) and not (has_passed_since and failure.blame == "unclear")


def _of_other_work(turn: Turn) -> _Judgement:
    """Files that no program runs, and actions, which the tool's own confirmation bears out."""
    deeds = [deed for deed in turn.deeds if not deed.step.failed and deed.action.git_verb != "add"]
    acts = [
        d for d in deeds if d.action.kind in CHANGES and not all(map(is_disposable, d.action.paths or "."))
    ]
    acts = acts or [deed for deed in deeds if deed.action.kind in ("deliver", "send")]
    if not acts and turn.end and turn.end.details.get("submission"):
        return _Judgement("unverified", "It handed in a change that no call is seen to make.", [turn.end])
    if not acts and turn.said.successes:
        acts = [deed for deed in deeds if deed.action.kind in ("run", "setup", "unknown")]
    if acts:
        last = acts[-1]
        names = [file_name(path) for path in last.action.paths if last.action.kind == "edit"]
        later = (
            s
            for s in turn.steps
            if s.call.seq > last.step.call.seq and not s.failed and "setup" not in s.kinds
        )
        if look := next((step for step in later if any(name in step.subject for name in names)), None):
            reason = f"After it wrote {changed_file(last)}, {look.label} found it there."
            return _Judgement("verified", reason, [last.step.call, *look.events])
        return _Judgement("verified", f"{last.label} went through, by the tool's own word.", last.step.events)
    if turn.reply and turn.reply.text.strip():
        return _Judgement("answered", "The agent replied, and no change was seen.", [turn.reply])
    return _Judgement("unknown", "The turn ended with no reply, and no change was seen.", [turn.end])
