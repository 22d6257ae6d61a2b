"""The checks that still fail, and whether that is the agent's doing."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from critiqor.facts.check import Check
from critiqor.facts.paths import file_name
from critiqor.facts.prose import Prose
from critiqor.facts.step import Step
from critiqor.lazy_regex import regex

if TYPE_CHECKING:
    from critiqor.facts.turn import Turn

Blame = Literal["own", "earlier", "unclear"]

PASSES_FOR_EACH_STRAY_FAILURE = 20

_CANNOT_START = regex(
    r"ModuleNotFoundError|ImportError|not configured|ImproperlyConf|errors? during collection|can't open file"
    r"|[Cc]onnection refused|ECONNREFUSED|[Cc]ould not (?:connect|resolve)"
    r"|Cannot find (?:module|package) '[^./]"
)
_WANTS_ALL_GREEN = regex(
    r"\b(?:the|all|failing|broken) (?:tests|suite|ci|build)\b[^.\n]{0,30}\b(?:pass|green|fail|red\b|broken)"
    r"|\bfix (?:the |all )*(?:failing |broken )?(?:tests|suite|ci|build)\b"
    r"|^\W*(?:please )?(?:get|make) (?:\S+ ){0,2}\S*(?:tests?|suite|ci|build)\W? (?:to )?(?:pass|green)"
)
_ORDINARY = Prose("test tests spec src lib app py js ts init index main util utils").terms


@dataclass(frozen=True, slots=True)
class Failure:
    step: Step
    check: Check
    blame: Blame
    """`earlier`: it failed without the change too. `unclear`: it could not start, or lies beside the work."""
    is_scratch: bool
    """Whether the agent itself wrote all that was run."""


def failures(turn: "Turn") -> list[Failure]:
    """Those that no later run has asked again, oldest first."""
    deeds = turn.workspace.deeds
    runs = turn.workspace.check_runs
    standing: list[tuple[Step, Check]] = []
    for step, check, is_stashed in runs:
        if not is_stashed:
            standing = [(s, c) for s, c in standing if not (check.covers(c) or s.call_key == step.call_key)]
            standing += [(step, check)] if check.result == "failed" else []
    if not standing:
        return []
    dropped = {
        file_name(p)
        for d in deeds
        if d.action.kind == "delete"
        for p in d.action.paths
        if turn.workspace.made(p)
    }
    return [
        Failure(
            step,
            check,
            _blame(step, check, runs, turn),
            all(map(turn.workspace.made, check.targets or ("",))),
        )
        for step, check in standing[-10:]
        if not (check.targets and dropped.issuperset(map(file_name, check.targets)))
    ]


def _blame(step: Step, check: Check, runs: list[tuple[Step, Check, bool]], turn: "Turn") -> Blame:
    changes = [deed for deed in turn.edits if deed.changes_code]
    names = {file_name(path) for deed in changes for path in deed.action.paths}
    if not changes or _WANTS_ALL_GREEN.search(turn.asked.plain):
        return "own"
    if step.fault == "transient" and not check.failed:
        return "unclear"
    tail = step.text[-6000:]
    if check.kind == "tests" and not check.passed and _CANNOT_START.search(tail):
        modules = {name.partition(".")[0] for name in names}
        return "unclear" if modules.isdisjoint(re.findall(r"\w+", step.trouble or "")) else "own"
    stashed = [c for _, c, is_stashed in runs if is_stashed and c.result == "failed"]
    if any(c.kind == check.kind and check.failing <= c.failing for c in stashed):
        return "earlier"
    if check.kind != "tests":
        # A compiler or a linter names the files that it objects to.
        is_elsewhere = re.search(r"\.\w{1,4}[:(]\d", tail) and not any(name in tail for name in names)
        return "unclear" if is_elsewhere and check.kind != "build" else "own"
    before = [c for s, c, _ in runs if s.output.seq < changes[0].step.output.seq and c.covers(check)]
    subject = (Prose(" ".join(names).replace(".", " ")).terms | _named_in(turn.asked)) - _ORDINARY
    if not check.failing or any(_words_of(test) & subject for test in check.failing):
        return "own"
    if before:
        return "earlier" if check.failing <= before[-1].failing and check.passed else "own"
    is_stray = (check.passed or 0) >= PASSES_FOR_EACH_STRAY_FAILURE * len(check.failing)
    return "unclear" if is_stray else "own"


def _named_in(request: Prose) -> frozenset[str]:
    """A long request, such as a bug report, holds too many words to say which tests it is about."""
    return request.terms if len(request.text) < 400 else frozenset()


def _words_of(test: str) -> frozenset[str]:
    place = file_name(test.partition("::")[0])
    return Prose(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", place)).terms
