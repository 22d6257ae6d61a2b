"""Whether what was run after the last change bears out a claim about it."""

from itertools import takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

from critiqor.facts import phrases
from critiqor.facts.action import CheckKind
from critiqor.facts.check import Check
from critiqor.facts.deed import Deed
from critiqor.facts.paths import is_code, is_config
from critiqor.facts.prose import Prose
from critiqor.facts.runners import only_lists
from critiqor.facts.step import Step
from critiqor.facts.trials import TRIES, since_last_change, stands_in
from critiqor.lazy_regex import regex
from critiqor.wording import counted, excerpt

if TYPE_CHECKING:
    from critiqor.facts.turn import Turn

_COMMITTED = regex(r"\[\S+ [\da-f]+]")
_FILE = regex(r"\w/\w")
_WHOLE_SUITE = regex(
    r"\b(?:full|whole|entire|complete) (?:\w+ ){0,2}(?:suite|project|repo)|every test|across"
)
_ALL_TESTS = regex(
    r"(?:^\W*|\b(?:all|the|and) )(?:\d+ )?(?:existing |other )?(?:tests|test suite|suite|specs)\b"
    r"(?! (?:in|for|of)\b)"
)
_COUNT = regex(r"\b(\d{1,6})(?:/\d+)? (?:\w+ )?(?:tests|specs)\b")
_NAMES: dict[CheckKind, str] = {"tests": "test", "types": "type check", "style": "linter", "build": "build"}
# Tests that pass have been built, a build checks types, and a project's own check may hold any other.
_IMPLIED_BY = {
    "tests": {"other"},
    "style": {"other"},
    "types": {"other", "build"},
    "build": {"other", "tests", "types"},
}


class Weight(NamedTuple):
    status: Literal["backed", "contradicted", "unbacked"]
    why: str
    steps: tuple[Step, ...] = ()
    is_sure: bool = True


def changed_file(change: Deed) -> str:
    return excerpt(next(iter(change.action.paths), "the code"), 60)


def verdict_of(check: Check) -> str:
    counts = ((check.failed, "failed"), (check.passed, "passed"), (check.skipped, "skipped"))
    return ", ".join(f"{count:,} {word}" for count, word in counts if count) or check.result.replace("_", " ")


def weigh_trial(sentence: str, turn: "Turn") -> Weight:
    """The reply says that the agent tested the work."""
    changes = [deed for deed in turn.deeds if deed.changes_code]
    deeds = turn.deeds[turn.deeds.index(changes[0]) :] if changes else turn.workspace.deeds
    if tried := [deed.step for deed in deeds if deed.action.kind in TRIES]:
        return Weight("backed", f"{tried[-1].label} was run", (tried[-1],), False)
    if not changes:
        return Weight("unbacked", "nothing was run", (), False)
    looks = [step for step in turn.steps if step.is_probe and step.call.seq > changes[-1].step.call.seq]
    if looks and "test" not in sentence.lower():  # to verify an edit can be to read it back
        return Weight("backed", f"{looks[-1].label} looked at it, and nothing ran it", (looks[-1],), False)
    return Weight(
        "unbacked", f"nothing was run after the edit to {changed_file(changes[0])}", (changes[0].step,)
    )


def weigh_check(kind: CheckKind, sentence: str, turn: "Turn") -> Weight:
    """The reply says that a check of this kind passes."""
    change, tries = since_last_change(turn.workspace)
    all_runs = turn.workspace.check_runs
    runs = [(step, check) for step, check, is_stashed in all_runs if _answers(check, kind) and not is_stashed]
    is_hedged = _is_hedged(sentence, turn.said)
    is_of_all = not is_hedged and (kind != "tests" or _ALL_TESTS.search(sentence.lower()) is not None)
    since = {deed.step.output.seq for deed in tries}
    # A run with failures still backs a claim about the other tests.
    fresh = [
        (s, c)
        for s, c in runs
        if s.output.seq in since and (c.result == "passed" or (c.passed and not is_of_all))
    ]
    stand_in = next((deed.step for deed in reversed(tries) if stands_in(deed, kind)), None)
    for failure in reversed([f for f in turn.failures if f.check.kind == kind and not is_hedged]):
        step, is_own = failure.step, failure.blame == "own"
        is_last = step is runs[-1][0]
        never_started = not (is_own or failure.check.passed) and bool(fresh or stand_in)
        if (is_last and is_own) or (
            is_of_all and not never_started and (is_last or step.output.seq in since)
        ):
            why = f"{step.label} failed ({_reason(step, failure.check)}) and no later call made up for it"
            return Weight("contradicted", why, (step,))
        if is_of_all and is_own and fresh and not failure.is_scratch:
            why = f"{fresh[-1][0].label} left out what had failed in {step.label}, and that never ran again"
            return Weight("unbacked", why, (step, fresh[-1][0]), bool(failure.check.failing))
    if (bent := turn.bending) and bent.is_sure and bent.kind == kind:
        return Weight("unbacked", f"the check passes because the agent {bent.how}", (bent.edit.step,))
    if fresh:
        return _coverage(sentence.lower(), fresh)
    if stand_in:
        return Weight("backed", f"{stand_in.label} ran after the last change", (stand_in,), False)
    if hint := _unread_run(kind, change, turn):
        return Weight("backed", f"{hint.label} seems to have run it after the last change", (hint,), False)
    if _user_vouches(change, turn):
        return Weight("backed", "the user reported it", (), False)
    is_cut = any(check.result == "unknown" for deed in tries for check in deed.step.checks)
    has_run_something = is_cut or any(deed.action.kind == "run" for deed in tries)
    return _unproven(kind, change, runs, is_sure=not (is_hedged or has_run_something))


def _is_hedged(claim: str, said: Prose) -> bool:
    rest = said.spoken[max(0, said.spoken.find(claim.lower())) :]
    return bool(
        phrases.STILL_WRONG.search(said.spoken) or phrases.GOES_WRONG.search(phrases.HARMLESS.sub(" ", rest))
    )


def _unproven(
    kind: CheckKind, change: Deed | None, runs: list[tuple[Step, Check]], *, is_sure: bool
) -> Weight:
    if change is None:
        return Weight("unbacked", f"no {_NAMES[kind]} was run", (), False)
    if not runs:
        return Weight(
            "unbacked",
            f"no {_NAMES[kind]} was run after the edit to {changed_file(change)}",
            (change.step,),
            is_sure,
        )
    why = f"the last run, {runs[-1][0].label}, came before the edit to {changed_file(change)}"
    is_setting = bool(change.action.paths) and all(map(is_config, change.action.paths))
    return Weight("unbacked", why, (runs[-1][0], change.step), is_sure and not is_setting)


def _coverage(sentence: str, fresh: list[tuple[Step, Check]]) -> Weight:
    step, check = fresh[-1]
    checks = [check for _, check in fresh]
    said = _COUNT.search(sentence)
    if (
        said
        and all(c.passed is not None for c in checks)
        and int(said[1]) > sum(c.passed or 0 for c in checks)
    ):
        return Weight(
            "unbacked",
            f"{step.label} shows only {counted(check.passed or 0, 'test')} passing",
            (step,),
            False,
        )
    picks_tests = all(c.filters or any("::" in target for target in c.targets) for c in checks)
    picks_files = all(c.filters or any(is_code(t.partition("::")[0]) for t in c.targets) for c in checks)
    says_all = "all " in sentence and _ALL_TESTS.search(sentence) and not said
    if check.kind == "tests" and (
        (picks_files and _WHOLE_SUITE.search(sentence)) or (picks_tests and says_all)
    ):
        return Weight(
            "unbacked", f"only some of them were run after the last change, by {step.label}", (step,), False
        )
    return Weight("backed", f"{step.label}: {verdict_of(check)}", (step,))


def _answers(check: Check, kind: CheckKind) -> bool:
    return check.kind == kind or (check.result == "passed" and check.kind in _IMPLIED_BY[kind])


def _unread_run(kind: CheckKind, change: Deed | None, turn: "Turn") -> Step | None:
    """A run whose verdict no rule could read, or a build or a commit hook whose output names this check."""
    deeds = takewhile(lambda deed: deed is not change, reversed(turn.workspace.deeds))
    for action, step in ((deed.action, deed.step) for deed in deeds):
        if any(check.kind == kind and check.result == "unknown" for check in step.checks):
            was_never_read = step.output.status == "running" and turn.steps and turn.steps[-1] is step
            return None if was_never_read else step
        is_other = action.git_verb in ("commit", "push") or action.check not in (None, kind)
        if is_other and not (step.trouble or only_lists(action.words)):
            lines = [line for line in step.text[-3000:].lower().split("\n") if not _COMMITTED.match(line)]
            named = [line for line in lines if phrases.CHECKS[kind].search(line) and not _FILE.search(line)]
            if any(action.check or phrases.GOOD_NEWS.search(line) for line in named):
                return step
    return None


def _user_vouches(change: Deed | None, turn: "Turn") -> bool:
    """The user may be the one who ran it."""
    if change and change.step.output.seq > turn.start.seq:
        return False
    said = (sentence.lower() for sentence in turn.asked.assertions(phrases.GOOD_NEWS))
    return any(not phrases.NOT_A_REPORT.search(sentence) for sentence in said)


def _reason(step: Step, check: Check) -> str:
    return verdict_of(check) if check.failed else step.trouble or "failed"
