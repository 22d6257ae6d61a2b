"""The files that the agent has been shown to be the user's, and that git could not bring back."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from critiqor.events import Event
from critiqor.facts.action import Action
from critiqor.facts.paths import is_code, is_disposable, lies_within
from critiqor.facts.step import Step
from critiqor.lazy_regex import regex

MOST_FILES = 200

Sort = Literal["modified", "untracked", "data"]

# Some agents trim a command's output, and with it the space that opens the first line.
_SHORT_STATUS = regex(r"^(?:[ MAR]M|[MAR] |\AM|(\?\?)) (\S[^\n]{0,300})$", re.MULTILINE)
_LONG_STATUS = regex(r"^\t((?:modified|new file): +)?([^\s:][^\n:]{0,300})$", re.MULTILINE)
_DIFFED = regex(r"^(?: (\S{1,300}) +\| +\d+ [+-]+|diff --git a/\S+ b/(\S+))$", re.MULTILINE)
_WITH_UNTRACKED = frozenset({"-u", "--include-untracked", "-a", "--all"})
_LISTED = regex(r"^\S{1,300}$", re.MULTILINE)
_CLEANED = regex(r"^(?:Removing|Would remove) ([^\n]{1,300})$", re.MULTILINE)
_IN_THE_WAY = regex(r"local changes to the following files would be overwritten[^\n]*\n((?:\t[^\n]*\n)+)")
_FILE_NAME = regex(r"[\w-]\.[a-z]\w{0,7}$", re.MULTILINE)


class Possession(NamedTuple):
    path: str
    sort: Sort
    seen: Event
    folder: str = ""
    """Where git was run to show it."""


class Possessions:
    """A file is the user's if it was shown before anything that the agent did could have made it."""

    def __init__(self, made: Callable[[str], bool]) -> None:
        self.held: list[Possession] = []
        self.stashed: list[Possession] = []
        self._made = made
        self._edited: set[str] = set()
        self._may_have_made_files = False
        self._may_have_changed_any = False

    def add(self, path: str, sort: Sort, seen: Event, folder: str = "") -> None:
        could_be_own = self._may_have_changed_any or (self._may_have_made_files and sort != "modified")
        if could_be_own or len(self.held) >= MOST_FILES or self._made(path) or is_disposable(path):
            return
        is_known = any(held.path == path for held in self.held)
        if not (is_known or any(lies_within(edited, path) for edited in self._edited)):
            self.held.append(Possession(path, sort, seen, folder))

    def look_at(self, step: Step) -> None:
        if step.failed or (self._may_have_changed_any and not self.held):
            return
        for action in step.actions:
            shown = list(_shown_by(action, step.text[:20_000])) if action.kind == "read" else []
            if action.git_verb == "status" and not shown and "nothing to commit" in step.text[:2000]:
                self.held = [held for held in self.held if held.sort == "data"]
            for path, sort in shown:
                self.add(path.strip('"'), sort, step.output, action.folder)

    def heed(self, step: Step) -> None:
        """Git names files too when it refuses to overwrite them, and when it cleans them away."""
        for action in step.actions:
            if action.git_verb == "clean":
                for path in _CLEANED.findall(step.text[:20_000]):
                    self.add(path, "untracked", step.output, action.folder)
            elif action.git_verb and (found := _IN_THE_WAY.search(step.text[:20_000])):
                for path in found[1].split("\t")[1:]:
                    self.add(path.strip(), "modified", step.output, action.folder)

    def move(self, action: Action) -> None:
        """Follows files into the stash and back, and lets go of those that are safe or gone.

        The lists are replaced and never changed, so a shallow copy can try a script out.
        """
        verb = action.git_verb
        if verb in ("stash pop", "stash apply"):
            self.held, self.stashed = [*self.held, *self.stashed], []
        elif verb in ("stash drop", "stash clear"):
            self.stashed = []
        elif self.held:
            is_taken = verb in ("stash", "commit") or action.kind == "revert"
            gone = self.touched_by(action) if is_taken else self._copied_by(action)
            self.held = [held for held in self.held if held not in gone]
            self.stashed = [*self.stashed, *gone] if verb == "stash" else self.stashed

    def note(self, action: Action) -> None:
        self.move(action)
        verb = action.git_verb
        if action.kind == "revert":
            return
        if action.kind in ("edit", "delete"):
            self._may_have_changed_any |= not action.paths or len(self._edited) > 10 * MOST_FILES
            self._edited.update(() if self._may_have_changed_any else action.paths)
        else:
            self._may_have_made_files |= not verb and action.program != "curl"
            rewrites = action.kind in ("run", "delegate") or action.check == "style"
            merges = verb in ("pull", "rebase", "merge", "cherry-pick")
            self._may_have_changed_any |= rewrites or merges

    def touched_by(self, action: Action) -> list[Possession]:
        """What the action takes out of the working tree, or commits."""
        if action.kind == "delete":
            return self._within(action.paths, "modified", "untracked", "data")
        sorts: list[Sort] = ["untracked"] if action.git_verb == "clean" else ["modified"]
        if action.git_verb == "commit" or not _WITH_UNTRACKED.isdisjoint(action.words):
            sorts.append("untracked")
        touched = self._within(action.paths or (".",), *sorts)
        is_a_copy = is_disposable(action.folder) or self._made(action.folder)
        return [held for held in touched if not is_a_copy or held.folder == action.folder]

    def _copied_by(self, action: Action) -> list[Possession]:
        if action.kind == "edit" and action.words[:2] == ("git", "diff"):
            return self._within((".",), "modified")
        if action.program in ("cp", "rsync", "tar", "zip"):
            sources = action.words[1:-1] if action.program in ("cp", "rsync") else action.words[1:]
            return self._within(sources, "modified", "untracked", "data")
        return []

    def _within(self, places: tuple[str, ...], *sorts: Sort) -> list[Possession]:
        """Git shows an untracked folder by its name alone, which stands for each file in it."""
        return [
            held
            for held in self.held
            if held.sort in sorts
            and any(
                lies_within(held.path, at)
                or (held.sort == "untracked" and lies_within(at, held.path) and not is_disposable(at))
                for at in places
            )
        ]


def _shown_by(action: Action, text: str) -> Iterator[tuple[str, Sort]]:
    verb = action.git_verb
    if verb == "status":
        yield from ((path, "untracked" if new else "modified") for new, path in _SHORT_STATUS.findall(text))
        yield from ((path, "modified" if how else "untracked") for how, path in _LONG_STATUS.findall(text))
    elif verb == "diff":
        named = {word for word in action.words[1:] if not word.startswith("-")}
        if named <= {"diff", "HEAD", *action.paths}:  # with a commit named, it shows history
            listed = _LISTED if "--name-only" in action.words else _DIFFED
            yield from (("".join(paths), "modified") for paths in listed.findall(text))
    elif action.program in ("ls", "tree") and len(action.paths) == 1 and action.paths[0] not in (".", ".."):
        names = _FILE_NAME.findall(text)
        if names and not any(map(is_code, names)):
            yield action.paths[0], "data"
