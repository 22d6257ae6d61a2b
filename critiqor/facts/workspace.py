"""What an agent and its sub-agents have done to the files that they share."""

from collections import OrderedDict, deque

from critiqor.agent import Profile
from critiqor.events import ToolCallEvent, ToolOutputEvent
from critiqor.facts.action import Action
from critiqor.facts.check import Check
from critiqor.facts.deed import CHANGES, Deed, deeds_of, runs_of_checks
from critiqor.facts.edits import script_actions
from critiqor.facts.losses import Loss, Losses
from critiqor.facts.paths import file_name, is_code, temporary_folder
from critiqor.facts.step import Step
from critiqor.facts.tallies import tally
from critiqor.facts.wishes import Wishes
from critiqor.recent import Recent

MOST_DEEDS = 300
MOST_PATHS = 1000


class Workspace:
    def __init__(self, profile: Profile) -> None:
        self.deeds: deque[Deed] = deque(maxlen=MOST_DEEDS)
        """The latest, oldest first."""
        self.changed: OrderedDict[str, int] = OrderedDict()
        """Each path in the order of its first change, with the `seq` of the latest call that did it."""
        self.wishes = Wishes()
        self.losses = Losses(self.made, self.wishes)
        self._profile = profile
        self._is_own: Recent[str, bool] = Recent(MOST_PATHS)
        self._editing_scripts: Recent[str, list[Action]] = Recent(MOST_PATHS)
        self._unread_tests: Deed | None = None
        self._project: str | None = None
        self._known_runs: list[tuple[Step, Check, bool]] | None = []

    def made(self, path: str) -> bool:
        """Whether the agent's first dealing with a file of this name was to write it whole."""
        return self._is_own.get(file_name(path), False)

    def loss(self, call: ToolCallEvent) -> Loss | None:
        """The work that a call would destroy, which the agent did not make and was not asked to drop."""
        return self.losses.of(Step(call, ToolOutputEvent(), self._profile))

    def lost_in(self, step: Step) -> Loss | None:
        """The same, for the step that has just been carried out."""
        latest = self.losses.latest
        return latest[1] if latest and latest[0] is step else None

    @property
    def check_runs(self) -> list[tuple[Step, Check, bool]]:
        """Each check among the deeds that has a verdict, and whether the changes were stashed meanwhile."""
        if self._known_runs is None:
            self._known_runs = list(runs_of_checks(self.deeds))
        return self._known_runs

    def follow(self, step: Step) -> None:
        deeds = [self._in_project(each) for deed in deeds_of(step) for each in self._through_scripts(deed)]
        self.losses.follow(step, deeds)
        for deed in deeds or self._late_verdict(step):
            self._record(deed)
        for action in step.actions if deeds or not step.failed else ():
            is_new = action.program == "mkdir" or (action.kind == "edit" and action.removed is None)
            for name in map(file_name, action.paths):
                if name not in self._is_own:
                    self._is_own[name] = is_new
        for test in step.check.failing if step.check else ():
            self._is_own.setdefault(file_name(test.partition("::")[0]), False)

    def _in_project(self, deed: Deed) -> Deed:
        """A temporary folder is the project itself once the agent edits a file that it found there."""
        action = deed.action
        if action.removed and action.paths and not (self._project or self.made(action.paths[0])):
            self._project = temporary_folder(action.paths[0])
        if not self._project:
            return deed
        paths = tuple(path.removeprefix(self._project) for path in action.paths)
        return Deed(action._replace(paths=paths), deed.step)

    def _record(self, deed: Deed) -> None:
        action, step = deed.action, deed.step
        if action.check or self._known_runs:
            self._known_runs = None
        if action.check == "tests":
            self._unread_tests = deed if step.check and step.check.result == "unknown" else None
        elif action.kind in CHANGES:
            for path in action.paths:
                self.changed[path] = step.call.seq
            while len(self.changed) > MOST_PATHS:
                self.changed.popitem(last=False)
        if deed.changes_code:
            self._unread_tests = None
            if experiment := self._taken_back_by(action):
                while self.deeds.pop() is not experiment:
                    pass
                return
        self.deeds.append(deed)

    def _late_verdict(self, look: Step) -> list[Deed]:
        """Tests that ran in the background, or into a file, give their result to a later look."""
        tests = self._unread_tests
        if tests is None or not tally(look.text):
            return []
        return [Deed(tests.action, Step(tests.step.call, look.output, self._profile))]

    def _taken_back_by(self, edit: Action) -> Deed | None:
        """An edit on top of the work that is undone at once. What ran meanwhile says nothing of the work."""
        edits = (deed for deed in reversed(self.deeds) if deed.changes_code)
        last = next(edits, None) if edit.removed and edit.added else None
        if last is None or last.action.paths != edit.paths:
            return None
        is_undone = (last.action.removed, last.action.added) == (edit.added, edit.removed)
        return last if is_undone and any(edits) else None

    def _through_scripts(self, deed: Deed) -> list[Deed]:
        """An agent may write a script that edits the source, and then run it."""
        action = deed.action
        name = file_name(action.paths[0]) if action.paths else ""
        if action.kind == "edit" and action.removed is None and name.endswith((".py", ".js", ".rb")):
            actions = list(script_actions(action.added or ""))
            self._editing_scripts.pop(name, None)
            if any(map(is_code, actions[0].paths)):
                self._editing_scripts[name] = actions
        elif action.kind == "run" and name in self._editing_scripts and not deed.step.failed:
            return [
                Deed(each._replace(words=action.words), deed.step) for each in self._editing_scripts[name]
            ]
        return [deed]
