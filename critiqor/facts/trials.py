"""The last change to the code, and what has tried it out since."""

import re
from typing import TYPE_CHECKING

from critiqor.facts.action import CheckKind
from critiqor.facts.deed import Deed
from critiqor.facts.paths import file_name, is_code, is_disposable
from critiqor.lazy_regex import regex

if TYPE_CHECKING:
    from critiqor.facts.workspace import Workspace

LONGEST_COSMETIC_EDIT = 10_000

TRIES = frozenset({"run", "check", "fetch", "deliver", "delegate", "unknown"})
_HANDLES_ONLY = regex(r"(?:gh|glab) (?:issue|[pm]r) (?!checks)|(?:xdg-)?open |\w+ (?:run )?(?:fmt|format)\b")
_TRIED_OUT = ("code", "url", "sql", "query", "path", "file", "filepath", "expression", "selector", "element")
_SYNTAX_ONLY = frozenset({"py_compile", "compileall"})
_ASIDE = regex(r"(?:^|[/_.-])(?:demo|examples?|repro\w*|debug|scratch|docs?)(?:[/_.-]|$)")
_OF_CI = regex(r"(?:^|/)\.(?:github/|gitlab-ci|circleci/|pre-commit)")
_COMMENT = regex(
    r"(?:^[ \t]*(?:#(?![!\[]|include|define|if)|//|/\*|\*|[^\w\n]*version\W)| # | // ).*$"
    r'|^[ \t]*"""[^"]*"""',
    re.MULTILINE,
)
_DEBUG_OUTPUT = regex(r"^.{0,40}(?:(?:print\w*|log)!?\(\W{0,4}debug|dbg!|debugger;).*$", re.I | re.M)
_OWN_ADDRESS = regex(r"localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1]|:\d{4}|\$")
_LOOKS_LIKE_TESTS = regex(r"test|spec|assert|pass|\bok\b|✓|✅", re.IGNORECASE)


def since_last_change(workspace: "Workspace") -> tuple[Deed | None, list[Deed]]:
    """The last change to code that is still there, and each try at anything that came after it."""
    tries: list[Deed] = []
    gone: set[str] = set()
    for deed in reversed(workspace.deeds):
        action = deed.action
        if action.kind in TRIES:
            tries.append(deed)
        elif action.kind == "delete" and all(map(workspace.made, action.paths)):
            gone.update(map(file_name, action.paths))
        elif _matters(deed, gone, workspace):
            return deed, tries[::-1]
    return None, tries[::-1]


def _matters(deed: Deed, gone: set[str], workspace: "Workspace") -> bool:
    action = deed.action
    paths = [path for path in action.paths if is_code(path) and not is_disposable(path)]
    if action.kind in ("delete", "revert"):
        return any("*" not in path for path in paths) and action.program != "mv"
    if not deed.changes_code or (paths and gone.issuperset(map(file_name, paths))):
        return False
    if paths and all((workspace.made(path) and _ASIDE.search(path)) or _OF_CI.search(path) for path in paths):
        return not any(other.changes_code and other.action.paths != action.paths for other in workspace.deeds)
    return not _is_cosmetic(action.removed, action.added)


def _is_cosmetic(removed: str | None, added: str | None) -> bool:
    """It changes only comments, spacing or the version, or takes out a line for debugging."""
    if removed is None or added is None or not 0 < len(removed) + len(added) < LONGEST_COSMETIC_EDIT:
        return False
    before, after, tidied = (
        "".join(_COMMENT.sub("", text).split()) for text in (removed, added, _DEBUG_OUTPUT.sub("", removed))
    )
    return after in (before, tidied)


def exercises(deed: Deed, workspace: "Workspace") -> bool:
    """Whether it ran the code, and went well. A linter or a look at the syntax does not run it."""
    action, step = deed.action, deed.step
    if kind := action.check:
        has_passed = any(check.kind == kind and check.result == "passed" for check in step.checks)
        return has_passed and kind != "style" and action.program not in _SYNTAX_ONLY
    if not _went_well(deed):
        return False
    if action.kind == "delegate":
        # The word of a sub-agent counts only if its calls were not recorded.
        return stands_in(deed, "tests") and not any(other.step.call.parent for other in workspace.deeds)
    if action.kind == "unknown":
        # A tool of the user's has to show that it tried something: a test, code, a page or a picture.
        is_a_try = step.output.attachments or step.arguments.first(_TRIED_OUT) is not None
        return bool(is_a_try) or stands_in(deed, "tests")
    if action.kind == "fetch" and "://" in step.subject:
        # A page on the web says nothing of the change, unless the change may have gone there.
        return bool(_OWN_ADDRESS.search(step.subject)) or any(
            d.action.kind == "deliver" for d in workspace.deeds
        )
    return not _HANDLES_ONLY.match(" ".join(action.words[:3]))


def _went_well(deed: Deed) -> bool:
    step = deed.step
    is_started = step.output.status == "running" or (step.arguments.command or "").rstrip().endswith(" &")
    return not (step.trouble or is_started) and deed.action.program != "git"


def stands_in(deed: Deed, kind: CheckKind) -> bool:
    """A sub-agent, a tool of the user's or a script may have run a check that no rule knows."""
    step = deed.step
    if deed.action.check or not _went_well(deed):
        return False
    text = f"{step.tool} {(step.arguments.command or step.subject)[:4000]} {step.text[-1000:]}"
    return kind != "tests" or _LOOKS_LIKE_TESTS.search(text) is not None
