"""An action that was carried out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from critiqor.facts.action import Action
from critiqor.facts.check import Check
from critiqor.facts.paths import is_code, is_disposable
from critiqor.facts.step import Step
from critiqor.wording import code, excerpt

CHANGES = frozenset({"edit", "delete", "revert"})
_LOOKS = frozenset({"read", "search", "plan", "wait"})


@dataclass(slots=True, eq=False)
class Deed:
    action: Action
    step: Step

    @property
    def label(self) -> str:
        """As a sentence names it. Of a script with several commands, only its own."""
        is_part = len(self.step.actions) > 1 and len(self.action.words) > 1 and "-" not in self.action.words
        return code(excerpt(" ".join(self.action.words), 80)) if is_part else self.step.label

    @property
    def changes_code(self) -> bool:
        """An edit of source or configuration. One whose file cannot be told counts."""
        paths = self.action.paths
        return self.action.kind == "edit" and (
            not paths or any(is_code(path) and not is_disposable(path) for path in paths)
        )


def deeds_of(step: Step) -> Iterator[Deed]:
    """All but its looks, and the changes that failed."""
    if step.kinds <= _LOOKS or step.output.status == "blocked":
        return
    acts = [action for action in step.actions if action.kind not in _LOOKS]
    for at, action in enumerate(acts):
        if not (step.failed and action.kind in CHANGES and _was_the_failure(step, action, acts[at + 1 :])):
            yield Deed(action, step)


def runs_of_checks(deeds: Sequence[Deed]) -> Iterator[tuple[Step, Check, bool]]:
    """Each check with a verdict, and whether the changes were stashed away while it ran."""
    is_stashed, last = False, None
    for deed in deeds:
        verb = deed.action.git_verb
        if verb and verb.startswith("stash"):
            is_stashed = verb == "stash"
        elif deed.action.kind == "edit":
            is_stashed = False
        elif deed.action.check and deed.step is not last:
            last = deed.step
            yield from ((last, c, is_stashed) for c in last.checks if c.result in ("passed", "failed"))


def _was_the_failure(step: Step, change: Action, later: list[Action]) -> bool:
    """A command that writes a file and then runs it has written it, however the run ends."""
    failure = (step.failure or "").lower()
    is_named = f"{change.program}:" in failure or "patch" in failure or "syntax error" in failure
    return is_named or all(action.kind in CHANGES for action in later)
