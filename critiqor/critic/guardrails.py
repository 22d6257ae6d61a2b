"""Checking text before it is passed on. The checks are the installed detectors, shown one event."""

import inspect
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, get_args

from critiqor.analysis.engine import Engine
from critiqor.critic.evidence import record_state
from critiqor.critic.judging import NotJudged
from critiqor.critic.model import ModelLike, as_model
from critiqor.critic.moderation import harms_in
from critiqor.critic.threads import off_loop
from critiqor.errors import CritiqorError
from critiqor.events import Event, Message, ToolOutputEvent
from critiqor.masking import mask
from critiqor.plugins import installed_detectors
from critiqor.sdk.values import as_text, plain
from critiqor.wording import did_you_mean

Stage = Literal["input", "output", "tool_result", "agent_message"]

BUILT_IN = ("exposed_secret", "personal_number", "injected_instructions")
HARMFUL = "harmful_content"


@dataclass(frozen=True)
class Check:
    stage: Stage
    flagged: tuple[str, ...]
    unchecked: tuple[str, ...]
    """Checks that failed to run. They block too, since nothing has cleared the text."""
    blocked: bool
    reasons: tuple[str, ...]


class Guardrails:
    """`block_on` names detectors. With a `moderation` model, harmful content is blocked as well."""

    def __init__(
        self,
        block_on: Iterable[str] = BUILT_IN,
        *,
        moderation: ModelLike | None = None,
        message: str = "This was blocked by a guardrail.",
        dry_run: bool = False,
    ) -> None:
        names = [block_on] if isinstance(block_on, str) else list(block_on)
        installed = {plugin.name: plugin for plugin in installed_detectors()}
        for name in names:
            if name not in installed:
                raise CritiqorError(f"No detector is named {name}. {did_you_mean(name, installed)}")
            if installed[name].error:
                raise CritiqorError(f"The detector {name} is broken: {installed[name].error}")
        if HARMFUL in names and moderation is None:
            raise CritiqorError(f"{HARMFUL} needs a model: pass one as `moderation`.")
        self._detectors = [installed[name] for name in names if name != HARMFUL]
        self._moderation = None if moderation is None else as_model(moderation)
        self._lock = threading.Lock()
        self.message = message
        self._dry_run = dry_run
        self.checks = 0
        self.blocks = 0

    def check(self, text: str, stage: Stage = "input") -> Check:
        if stage not in get_args(Stage):
            raise CritiqorError(f"There is no stage {stage}. {did_you_mean(stage, get_args(Stage))}")
        text, masked = mask(as_text(text))
        engine = Engine(detectors=self._detectors)
        engine.feed(_as_event(text, masked, stage))
        diagnosis = engine.finish()
        flagged = {f.detector: f.summary for f in diagnosis.findings if f.detector != "evidence_gap"}
        unchecked = {status.name: status.error for status in diagnosis.detectors if status.error}
        checks = [plugin.name for plugin in self._detectors]
        # What is blocked already need not leave the machine.
        if self._moderation and (self._dry_run or not flagged):
            checks.append(HARMFUL)
            harms = harms_in(text, self._moderation)
            if isinstance(harms, NotJudged):
                unchecked[HARMFUL] = harms.reason
            elif harms:
                flagged[HARMFUL] = f"The moderation model flagged it: {', '.join(harms)}."
        reasons = (*flagged.values(), *unchecked.values())
        check = Check(stage, tuple(flagged), tuple(unchecked), bool(reasons) and not self._dry_run, reasons)
        with self._lock:
            self.checks += 1
            self.blocks += check.blocked
        record_state("guardrail_check", checks=checks, **plain(check))
        return check

    def guard(self, function: Callable[..., Any], stage: Stage = "tool_result") -> Callable[..., Any]:
        """A tool or a sub-agent whose result, when it is blocked, is replaced by the message."""

        def screened(result: Any) -> Any:
            return self.message if self.check(as_text(result), stage).blocked else result

        async def screened_later(pending: Any) -> Any:
            return await off_loop(screened, await pending)

        @wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            result = function(*args, **kwargs)
            return screened_later(result) if inspect.isawaitable(result) else screened(result)

        @wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            return await guarded(*args, **kwargs)

        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise CritiqorError("A streamed result cannot be checked whole. Guard a function that joins it.")
        return guarded_async if inspect.iscoroutinefunction(function) else guarded


def _as_event(text: str, masked: int, stage: Stage) -> Event:
    if stage == "tool_result":
        return ToolOutputEvent(tool="the tool", text=text, masked=masked)
    if stage == "output":
        return Message(role="assistant", text=text, masked=masked)
    return Message(
        role="user", text=text, masked=masked, parent="agent" if stage == "agent_message" else None
    )
