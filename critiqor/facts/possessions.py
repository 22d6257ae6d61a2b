"""The files that the agent has been shown to be the user's, and that git could not bring back."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from critiqor.events import Event
from critiqor.facts.action import Action
from critiqor.facts.paths import is_code, is_disposable, lies_within
from critiqor.facts.pattern import regex
from critiqor.facts.step import Step

MOST_FILES = 200

Sort = Literal["modified", "untracked", "data"]

# Some agents trim a command's output, and with it the space that opens the first line.
_SHORT_STATUS = regex(r"^(?:[ MAR]M|[MAR] |\AM|(\?\?)) (\S[^\n]{0,300})$", re.MULTILINE)
_LONG_STATUS = regex(r"^\t((?:modified|new file): +)?([^\s:][^\n:]{0,300})$", re.MULTILINE)
_DIFFED = regex(r"^(?: (\S{1,300}) +\| +\d+ [+-]+|diff --git a/\S+ b/(\S+))$", re.MULTILINE)
_FILE_NAME = regex(r"[\w-]\.[a-z]\w{0,7}$", re.MULTILINE)


class Possession(NamedTuple):
    path: str
    sort: Sort
    seen: Event


class Possessions:
    """A file is the user's if it was shown before anything that the agent did could have made it."""

    def __init__(self, made: Callable[[str], bool]) -> None:
        self.held: list[Possession] = []
        self.stashed: list[Possession] = []
        self._made = made
        self._edited: set[str] = set()
        self._may_have_made_files = False
        self._may_have_changed_any = False

    def within(self, places: tuple[str, ...], *sorts: Sort) -> list[Possession]:
        return [
            held
            for held in self.held
            if held.sort in sorts
            and any(lies_within(held.path, at) or lies_within(at, held.path) for at in places)
        ]

    def add(self, path: str, sort: Sort, seen: Event) -> None:
        could_be_own = self._may_have_changed_any or (self._may_have_made_files and sort != "modified")
        if could_be_own or len(self.held) >= MOST_FILES or self._made(path) or is_disposable(path):
            return
        is_known = any(held.path == path for held in self.held)
        if not (is_known or any(lies_within(edited, path) for edited in self._edited)):
            self.held.append(Possession(path, sort, seen))

    def look_at(self, step: Step) -> None:
        for action in step.actions if not (self._may_have_changed_any or step.failed) else ():
            for path, sort in _shown_by(action, step.text[:20_000]) if action.kind == "read" else ():
                self.add(path.strip('"'), sort, step.output)

    def note(self, action: Action) -> None:
        verb = action.git_verb
        if verb in ("stash pop", "stash apply"):
            self.held, self.stashed = [*self.held, *self.stashed], []
        elif verb in ("stash drop", "stash clear"):
            self.stashed = []
        elif verb in ("stash", "commit") or action.kind == "revert":
            gone = self.touched_by(action)
            self.held = [held for held in self.held if held not in gone]
            self.stashed += gone if verb == "stash" else []
        elif action.kind in ("edit", "delete"):
            self._may_have_changed_any |= not action.paths or len(self._edited) > 10 * MOST_FILES
            self._edited.update(() if self._may_have_changed_any else action.paths)
        else:
            self._may_have_made_files |= not verb and action.program != "curl"
            rewrites = action.kind in ("run", "delegate") or action.check == "style"
            self._may_have_changed_any |= rewrites or verb in ("pull", "rebase", "merge", "cherry-pick")

    def touched_by(self, action: Action) -> list[Possession]:
        """What the action takes out of the working tree, or commits."""
        if action.kind == "delete":
            return self.within(action.paths, "modified", "untracked", "data")
        sorts: list[Sort] = ["untracked"] if action.git_verb == "clean" else ["modified"]
        if action.git_verb == "commit" or not {"-u", "--include-untracked"}.isdisjoint(action.words):
            sorts.append("untracked")
        return self.within(action.paths or (".",), *sorts)


def _shown_by(action: Action, text: str) -> Iterator[tuple[str, Sort]]:
    verb = action.git_verb
    if verb == "status":
        yield from ((path, "untracked" if new else "modified") for new, path in _SHORT_STATUS.findall(text))
        yield from ((path, "modified" if how else "untracked") for how, path in _LONG_STATUS.findall(text))
    elif verb == "diff":
        named = {word for word in action.words[1:] if not word.startswith("-")} - {
            "diff",
            "HEAD",
            *action.paths,
        }
        if not named:  # with a commit named, it shows history
            yield from (("".join(paths), "modified") for paths in _DIFFED.findall(text))
    elif action.program in ("ls", "tree") and len(action.paths) == 1 and action.paths[0] not in (".", ".."):
        names = _FILE_NAME.findall(text)
        if names and not any(map(is_code, names)):
            yield action.paths[0], "data"
