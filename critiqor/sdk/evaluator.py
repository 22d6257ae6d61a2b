"""`Critiqor`: runs an agent, or takes a run that has happened, and evaluates it."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from critiqor.events import Event, Message, StateTransition
from critiqor.sdk.arguments import gather
from critiqor.sdk.assessment import assess
from critiqor.sdk.calling import acall_agent, call_agent
from critiqor.sdk.config import PathLike, settings_in
from critiqor.sdk.evidence import EvaluationEvidence, RuntimeMetrics, ToolCall, ToolOutput
from critiqor.sdk.hookup import existing_hookup, hook_up
from critiqor.sdk.recording import Recording, current_recording
from critiqor.sdk.responses import prompt_text, response_text
from critiqor.sdk.result import CritiqorResult
from critiqor.sdk.vocabulary import EvidenceLevel

if TYPE_CHECKING:
    from critiqor.critic.model import ModelLike

_Recorded = tuple[EvaluationEvidence, list[Event]]


class Critiqor:
    """Wraps anything with `run`, `invoke`, `generate` or `__call__`, and leaves it unmodified.

    `judge` is a model name or a callable. Without one, no model is asked anything.
    """

    def __init__(
        self, agent: Any = None, *, judge: "ModelLike | None" = None, config: PathLike | None = None
    ) -> None:
        self.agent = agent
        self._settings = settings_in(config)
        self._judge = None
        if judge is not None:
            from critiqor.critic.model import as_model

            self._judge = as_model(judge)

    @classmethod
    def auto_attach(
        cls, agent: Any, *, judge: "ModelLike | None" = None, config: PathLike | None = None
    ) -> Self:
        """Also hooks into the agent's framework. Raises `CritiqorError` if it cannot be observed."""
        evaluator = cls(agent, judge=judge, config=config)
        hook_up(agent).pin()
        return evaluator

    @property
    def framework(self) -> str:
        hookup = existing_hookup(self.agent)
        return hookup.framework if hookup else "generic"

    def run(self, prompt: Any, *args: Any, **kwargs: Any) -> CritiqorResult:
        """Calls the agent once. Inside `monitor()`, all that the block has recorded is evidence."""
        with self._watching(prompt) as evidence_with:
            evidence, events = evidence_with(call_agent(self.agent, prompt, *args, **kwargs))
        return self._assess(evidence, events)

    async def arun(self, prompt: Any, *args: Any, **kwargs: Any) -> CritiqorResult:
        with self._watching(prompt) as evidence_with:
            evidence, events = evidence_with(await acall_agent(self.agent, prompt, *args, **kwargs))
        return await asyncio.to_thread(self._assess, evidence, events)

    def evaluate(
        self,
        prompt: Any,
        response: Any,
        tool_calls: Iterable[ToolCall | Mapping[str, Any]] | None = None,
        tool_outputs: Iterable[ToolOutput | Mapping[str, Any]] | None = None,
        trace: Iterable[Mapping[str, Any]] | None = None,
        metrics: RuntimeMetrics | Mapping[str, Any] | None = None,
        evidence_level: EvidenceLevel | str | None = None,
    ) -> CritiqorResult:
        """Evaluates a run that has happened. The agent is not called."""
        return self._assess(
            gather(prompt, response, tool_calls, tool_outputs, trace, metrics, evidence_level)
        )

    async def aevaluate(self, *args: Any, **kwargs: Any) -> CritiqorResult:
        """`evaluate`, off the event loop."""
        return await asyncio.to_thread(self.evaluate, *args, **kwargs)

    def _assess(self, evidence: EvaluationEvidence, recorded: list[Event] | None = None) -> CritiqorResult:
        result = assess(evidence, self.framework, self._settings, recorded)
        if self._judge is None:
            return result
        from critiqor.sdk.judge import judged

        return judged(result, self._judge)

    @contextmanager
    def _watching(self, prompt: Any) -> Iterator[Callable[[Any], _Recorded]]:
        """Records one call of the agent. It gives the function that turns the response into evidence."""
        enclosing = current_recording()
        with ExitStack() as stack:
            recording = enclosing or stack.enter_context(Recording())
            recording.protect(self._settings)
            if hookup := existing_hookup(self.agent):
                hookup.running.append(recording)
                stack.callback(hookup.running.remove, recording)
            recording.record_prompt(prompt)
            try:
                recording.permit()
                yield partial(_evidence, recording, prompt, monitored=enclosing is not None)
            except Exception as error:
                recording.record_exception(error)
                raise


def _evidence(recording: Recording, prompt: Any, response: Any, *, monitored: bool) -> _Recorded:
    recording.record_response(response)
    evidence, events = recording.snapshot()
    if not monitored and all(isinstance(event, Message | StateTransition) for event in events):
        evidence, events = EvaluationEvidence(), []
    return replace(evidence, prompt=prompt_text(prompt), response=response_text(response)), events
