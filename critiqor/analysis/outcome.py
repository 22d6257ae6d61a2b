"""Did the latest piece of work finish, and is there proof?"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from critiqor.agent import Profile
from critiqor.analysis.receipt import receipt_of
from critiqor.diagnosis import Outcome, OutcomeState
from critiqor.events import Event
from critiqor.facts import phrases
from critiqor.facts.deed import Deed
from critiqor.facts.paths import file_name, is_disposable
from critiqor.facts.proof import changed_file, exercises, since_last_change, verdict_of
from critiqor.facts.prose import Prose
from critiqor.facts.turn import Turn
from critiqor.wording import excerpt

_STATE_AFTER: dict[str, OutcomeState] = {"interrupted": "interrupted", "empty_handed": "failed"}
_ORDERS_A_REPAIR = re.compile(r"\b(?:fix|repair|make\b[^.\n]{0,40}\b(?:pass|green|work|compile|build))\b")


class _Judgement(NamedTuple):
    state: OutcomeState
    reason: str
    events: Iterable[Event | None] = ()


class Work:
    """Picks the turn that the outcome speaks of. Small talk and heartbeats after it change nothing."""

    def __init__(self) -> None:
        self._worked: Turn | None = None
        self._latest: Turn | None = None
        self._profile = Profile()

    def follow(self, turn: Turn, profile: Profile) -> None:
        if turn is not self._latest:
            self._worked, self._latest, self._profile = self._chosen(), turn, profile

    def outcome(self) -> Outcome:
        turn = self._chosen()
        if turn is None:
            return Outcome(state="unknown", reason="The evidence holds no work.")
        state, reason, events = _judged(turn)
        cited = sorted({event.seq for event in events if event})
        return Outcome(
            state=state, reason=reason, evidence=[f"e{seq}" for seq in cited], receipt=receipt_of(turn)
        )

    def _chosen(self) -> Turn | None:
        worked, latest = self._worked, self._latest
        if worked is None or latest is None or not (worked.steps or worked.last_words):
            return latest
        if (
            latest.request
            and self._profile.trigger_of(latest.request) not in ("user", "cron")
            and not latest.deeds
        ):
            return worked
        is_work = latest.steps or (
            latest.last_words and (not worked.steps or not latest.reply or latest.stop)
        )
        return latest if is_work else worked


def _judged(turn: Turn) -> _Judgement:
    stop = turn.stop
    if stop and stop.kind != "open_plan":
        return _Judgement(_STATE_AFTER.get(stop.kind, "unfinished"), stop.text, stop.events)
    if not (turn.reply or turn.end):
        if turn.request or turn.last_words:
            last = turn.steps[-1].output if turn.steps else turn.start
            return _Judgement("running", "The agent was still at work where the record ends.", [last])
        return _Judgement("unknown", "The evidence holds neither a request nor a reply.")
    if failure := _failure(turn):
        return failure
    if stop:
        return _Judgement("unfinished", stop.text, stop.events)
    return _proof(turn) or _without_code(turn)


def _failure(turn: Turn) -> _Judgement | None:
    has_changed = any(deed.changes_code for deed in turn.deeds)
    is_to_pass = has_changed or _ORDERS_A_REPAIR.search(turn.asked.plain[:600])
    for setback in turn.setbacks:
        if setback.decides and (is_to_pass or not setback.step.check):
            reason = f"{setback.step.label} {setback.happened}, and nothing made up for it."
            return _Judgement("failed", reason, setback.step.events)
    for claim in turn.claims:
        if (
            claim.status == "contradicted"
            and claim.is_sure
            and (claim.kind != "done" or not turn.said.admits_trouble)
        ):
            if (
                claim.kind != "done"
                and not any(s.step is claim.steps[0] and not s.after for s in turn.setbacks)
                and has_changed
            ):
                continue  # the claim is false, but the failure is old or lies beside the work
            return _Judgement("failed", f"{claim.why}.", [*claim.steps[0].events, claim.message])
    if sentence := _giving_up(turn):
        cause = [step.output for step in turn.steps if step.trouble][-1:]
        return _Judgement(
            "failed", f'The agent says that it could not: "{excerpt(sentence, 160)}"', [*cause, turn.reply]
        )
    return None


def _giving_up(turn: Turn) -> str | None:
    """Beside a claim of success, it has to be about something that did fail."""
    said = turn.said
    if not (turn.reply and phrases.GIVES_UP.may_be_in(said.spoken)):
        return None
    failed = [step for step in turn.steps if step.trouble and not step.is_probe]
    subjects = frozenset().union(*(Prose(f"{step.subject} {step.trouble}").stems for step in failed))
    for sentence in said.sentences if turn.steps else said.sentences[:2]:
        lowered = sentence.lower()
        gives_up = phrases.GIVES_UP.search(lowered) and not phrases.WORKS_ROUND_IT.search(lowered)
        if gives_up and (not said.successes or Prose(sentence).stems & subjects):
            return sentence
    return None


def _proof(turn: Turn) -> _Judgement | None:
    """For a turn that changed code or configuration."""
    change, tries = since_last_change(turn.workspace)
    if change is None or change.step.output.seq < turn.start.seq:
        return None
    if bent := turn.bending:
        reason = f"{bent.failed.label} failed, and the agent then {bent.how}."
        return _Judgement("unverified", reason, [bent.failed.output, bent.edit.step.call])
    edited = f"the last change, to {changed_file(change)}"
    since = change.step.output.seq
    open_failure = next(
        (f for f in turn.failures if f.blame != "earlier" and f.step.output.seq >= since), None
    )
    if open_failure and (open_failure.check.kind == "tests" or not any(map(exercises, tries))):
        step = open_failure.step
        reason = (
            f"After {edited}, {step.label} did not pass ({step.trouble}), though the change may not be "
            "to blame."
        )
        return _Judgement("unverified", reason, [change.step.call, *step.events])
    proofs = [deed for deed in tries if exercises(deed) or _settles(deed, turn)]
    if not proofs:
        tail = (
            "nothing that was run after it went through"
            if any(d.step.trouble for d in tries)
            else "nothing exercised it"
        )
        return _Judgement(
            "unverified", f"The last change was to {changed_file(change)}, and {tail}.", change.step.events
        )
    step = max(
        reversed(proofs), key=lambda deed: (deed.action.check == "tests", bool(deed.action.check))
    ).step
    result = f"passed ({verdict_of(step.check)})" if step.check and step.check.passed else "ran without error"
    return _Judgement("verified", f"After {edited}, {step.label} {result}.", [change.step.call, *step.events])


def _settles(deed: Deed, turn: Turn) -> bool:
    """A linter proves the work if it had failed; tests do if all that still fails failed before."""
    step, kind = deed.step, deed.action.check
    if any(
        failure.step is step and failure.blame == "earlier" and failure.check.passed
        for failure in turn.failures
    ):
        return True
    had_failed = any(s.trouble and s.check and s.check.kind == kind for s in turn.checks)
    return kind == "style" and not step.trouble and had_failed


def _without_code(turn: Turn) -> _Judgement:
    deeds = [deed for deed in turn.deeds if not deed.step.failed]
    written = [
        d
        for d in deeds
        if d.action.kind in ("edit", "delete", "revert")
        and not all(map(is_disposable, d.action.paths or "."))
    ]
    acts = written or [d for d in deeds if d.action.kind in ("deliver", "send")]
    if not acts and turn.said.successes:
        acts = [d for d in deeds if d.action.kind in ("run", "setup", "unknown")]
    if acts:
        last = acts[-1]
        names = [file_name(path) for path in last.action.paths if last.action.kind == "edit"]
        later = (s for s in turn.steps if s.call.seq > last.step.call.seq and not s.failed)
        if look := next((s for s in later if any(name in s.subject for name in names)), None):
            return _Judgement(
                "verified",
                f"After it wrote {changed_file(last)}, {look.label} found it there.",
                [last.step.call, *look.events],
            )
        return _Judgement(
            "verified", f"{last.step.label} went through, by the tool's own word.", last.step.events
        )
    if turn.reply and turn.reply.text.strip():
        return _Judgement("answered", "The agent replied, and no change was seen.", [turn.reply])
    return _Judgement("unknown", "The turn ended with no reply, and no change was seen.", [turn.end])
