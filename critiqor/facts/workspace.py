"""What an agent and its sub-agents have done to the files that they share."""

from collections import OrderedDict, deque
from typing import TypeVar

from critiqor.agent import Profile
from critiqor.events import ToolCallEvent, ToolOutputEvent
from critiqor.facts.action import Action
from critiqor.facts.deed import CHANGES, Deed, deeds_of
from critiqor.facts.edits import script_actions
from critiqor.facts.losses import Loss, Losses
from critiqor.facts.paths import file_name, is_code
from critiqor.facts.step import Step

MOST_DEEDS = 300
MOST_PATHS = 1000

T = TypeVar("T")


class Workspace:
    def __init__(self, profile: Profile) -> None:
        self.deeds: deque[Deed] = deque(maxlen=MOST_DEEDS)
        """The latest, oldest first."""
        self.changed: OrderedDict[str, int] = OrderedDict()
        """Each path that was changed, with the `seq` of the latest call that did it."""
        self.losses = Losses(self.made)
        self._profile = profile
        self._is_own: OrderedDict[str, bool] = OrderedDict()
        self._editing_scripts: OrderedDict[str, list[Action]] = OrderedDict()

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

    def follow(self, step: Step) -> None:
        deeds = [each for deed in deeds_of(step) for each in self._through_scripts(deed)]
        self.losses.follow(step, deeds)
        self.deeds += deeds
        for deed in deeds:
            if deed.action.kind in CHANGES:
                for path in deed.action.paths:
                    _remember(self.changed, path, step.call.seq)
        for action in step.actions if deeds or not step.failed else ():
            is_new = action.program == "mkdir" or (action.kind == "edit" and action.removed is None)
            for name in map(file_name, action.paths):
                if name not in self._is_own:
                    _remember(self._is_own, name, is_new)
        for test in step.check.failing if step.check else ():
            name = file_name(test.partition("::")[0])
            _remember(self._is_own, name, self.made(name))

    def _through_scripts(self, deed: Deed) -> list[Deed]:
        """An agent may write a script that edits the source, and then run it."""
        action = deed.action
        name = file_name(action.paths[0]) if action.paths else ""
        if action.kind == "edit" and action.removed is None and name.endswith((".py", ".js", ".rb")):
            actions = list(script_actions(action.added or ""))
            self._editing_scripts.pop(name, None)
            if any(map(is_code, actions[0].paths)):
                _remember(self._editing_scripts, name, actions)
        elif action.kind == "run" and name in self._editing_scripts and not deed.step.failed:
            return [
                Deed(each._replace(words=action.words), deed.step) for each in self._editing_scripts[name]
            ]
        return [deed]


def _remember(held: OrderedDict[str, T], key: str, value: T) -> None:
    held[key] = value
    if len(held) > MOST_PATHS:
        held.popitem(last=False)
