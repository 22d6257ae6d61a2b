"""A run of tests, a type checker, a linter or a build: what it covered and how it came out."""

import re
from dataclasses import dataclass
from typing import Literal

from critiqor.facts.action import Action, CheckKind
from critiqor.facts.paths import file_name, is_code
from critiqor.facts.runners import check_by, filters, leaves_out, only_lists, targets
from critiqor.facts.tallies import failing_tests, tally
from critiqor.lazy_regex import regex

CheckResult = Literal["passed", "failed", "not_run", "unknown"]

_STRONGEST_FIRST: tuple[CheckKind, ...] = ("tests", "types", "build", "style", "other")
_NO_TESTS = regex(
    r"no tests (?:ran|found|were|to run)|^ran 0 tests|collected 0 items(?! / \d+ err)"
    r"|error: (?:file or directory )?not found",
    re.IGNORECASE | re.MULTILINE,
)
_PACKAGE_PASSED = regex(r"^ok +\t?\S+\s+\S+$", re.MULTILINE)
_AT_A_LINE = regex(r"[^/]:\d+$")
_WENT_WELL = regex(r"\bok\b|pass|success|100%|✓", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Check:
    kind: CheckKind
    result: CheckResult
    """`not_run`: the runner is missing or found nothing. `unknown`: still running, or its verdict was cut."""
    targets: tuple[str, ...] = ()
    """The files and tests that it was given. Empty: the whole project."""
    filters: tuple[str, ...] = ()
    """Options that pick tests by name or leave some out."""
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: frozenset[str] = frozenset()
    """The tests that failed, as the runner names them."""

    def covers(self, other: "Check") -> bool:
        """Whether it asks again all that the other found wrong, or all that the other asked."""
        own = [option for option in self.filters if option not in other.filters]
        if self.kind != other.kind or any(map(leaves_out, own)):
            return False
        # Runners spell one test in many ways, so it is enough that the names turn up in what failed.
        failed = " ".join([*other.failing, *other.targets]).lower()
        picked = [
            word
            for option in own
            if " not " not in option
            for word in re.findall(r"\w{3,}", option.lower())[-1:]
        ]
        if not all(word in failed for word in picked):
            return False
        if self.targets and all(map(_AT_A_LINE.search, self.targets)):
            return all(any(map(test.endswith, self.targets)) for test in other.failing)
        names = [_last_name(target) for target in self.targets]
        wanted = [name.lower() for name in other.failing if "::" in name] or [failed]
        return not names or all(any(name in test for name in names) for test in wanted)


def _last_name(target: str) -> str:
    name = file_name(target.lower().removesuffix("/...")).rpartition("::")[2]
    return name.partition(".")[0] if is_code(name.partition(":")[0]) else name.rpartition(".")[2]


def checks_in(actions: tuple[Action, ...], text: str, result: CheckResult) -> tuple[Check, ...]:
    """The checks of one call, strongest first. They share its output, and so its result."""
    found = {action.check: action for action in reversed(actions) if action.check}
    last = next(action for action in reversed(actions) if action.kind != "read")
    checks: list[Check] = []
    for kind in filter(found.__contains__, _STRONGEST_FIRST):
        is_alone, is_filtered = found[kind] is last and len(found) == 1, last is not actions[-1]
        # Tests that came after it and failed account for the call's failure.
        is_cleared = (
            checks and checks[0].failed and actions.index(found[kind]) < actions.index(found["tests"])
        )
        own = "passed" if is_cleared else result
        checks.append(_check(kind, found[kind], text, own, is_alone=is_alone, is_filtered=is_filtered))
    return tuple(checks)


def _check(
    kind: CheckKind, action: Action, text: str, result: CheckResult, *, is_alone: bool, is_filtered: bool
) -> Check:
    runner = check_by(action.words)
    arguments = runner[1] if runner else ()
    scope = tuple(targets(arguments)) if runner else action.paths, tuple(filters(arguments))
    if kind != "tests":
        return Check(kind, result, *scope)
    counts = tally(text)
    if counts["failed"]:
        result = "failed"
    elif only_lists(arguments) or (not counts["passed"] and (counts["skipped"] or _ran_none(text[-2000:]))):
        result = "unknown" if is_filtered and counts["skipped"] else "not_run"  # `tail` may show one part
    elif counts["passed"] and not is_alone:
        result = "passed"  # what failed was another check, or came after the tests
    elif is_filtered and result == "passed" and not counts and not _WENT_WELL.search(text[-2000:]):
        result = "unknown"  # the exit code is that of `head` or `grep`
    figures = (counts[name] if counts else None for name in ("passed", "failed", "skipped"))
    failing = failing_tests(text) if result == "failed" else frozenset()
    return Check(kind, result, *scope, *figures, failing=failing)  # type: ignore[arg-type,misc]


def _ran_none(text: str) -> bool:
    return bool(_NO_TESTS.search(text)) and not _PACKAGE_PASSED.search(text)
