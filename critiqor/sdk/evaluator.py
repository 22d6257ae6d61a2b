"""`Critiqor`: runs an agent, or takes a run that has happened, and evaluates it."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Self

from critiqor.sdk.arguments import gather
from critiqor.sdk.assessment import assess
from critiqor.sdk.calling import acall_agent, call_agent
from critiqor.sdk.evidence import EvaluationEvidence, RuntimeMetrics, ToolCall, ToolOutput
from critiqor.sdk.hookup import existing_hookup, hook_up
from critiqor.sdk.recorder import EvidenceRecorder, current_recorder, monitor
from critiqor.sdk.responses import prompt_text, response_text
from critiqor.sdk.result import CritiqorResult
from critiqor.sdk.vocabulary import EvidenceLevel
from critiqor.settings import Settings
from critiqor.settings_file import load_settings

if TYPE_CHECKING:
    from critiqor.critic.model import ModelLike


class Critiqor:
    """Wraps anything with `run`, `invoke`, `generate` or `__call__`, and leaves it unmodified.

    `judge` is a model name or a callable. Without one, no model is asked anything.
    """

    def __init__(
        self, agent: Any = None, *, judge: "ModelLike | None" = None, settings: Settings | None = None
    ) -> None:
        self.agent = agent
        self._settings = settings or load_settings()
        self._judge = None
        if judge is not None:
            from critiqor.critic.model import as_model

            self._judge = as_model(judge)

    @classmethod
    def auto_attach(
        cls, agent: Any, *, judge: "ModelLike | None" = None, settings: Settings | None = None
    ) -> Self:
        """Also hooks into the agent's framework. Raises `CritiqorError` if it cannot be observed."""
        evaluator = cls(agent, judge=judge, settings=settings)
        hook_up(agent).pin()
        return evaluator

    @property
    def framework(self) -> str:
        hookup = existing_hookup(self.agent)
        return hookup.framework if hookup else "generic"

    def run(self, prompt: Any, *args: Any, **kwargs: Any) -> CritiqorResult:
        """Calls the agent once. Inside `monitor()`, all that the block has recorded is evidence."""
        with self._recording(prompt) as call:
            call.response = call_agent(self.agent, prompt, *args, **kwargs)
        return self._assess(call.evidence)

    async def arun(self, prompt: Any, *args: Any, **kwargs: Any) -> CritiqorResult:
        with self._recording(prompt) as call:
            call.response = await acall_agent(self.agent, prompt, *args, **kwargs)
        return await asyncio.to_thread(self._assess, call.evidence)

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

    def _assess(self, evidence: EvaluationEvidence) -> CritiqorResult:
        result = assess(evidence, self.framework, self._settings)
        if self._judge is None:
            return result
        from critiqor.sdk.judge import judged

        return judged(result, self._judge)

    @contextmanager
    def _recording(self, prompt: Any) -> Iterator["_Call"]:
        enclosing = current_recorder()
        with ExitStack() as stack:
            recorder = enclosing or stack.enter_context(monitor())
            if hookup := existing_hookup(self.agent):
                hookup.running.append(recorder)
                stack.callback(hookup.running.remove, recorder)
            call = _Call()
            recorder.record_prompt(prompt)
            try:
                yield call
            except Exception as error:
                recorder.record_exception(error)
                raise
            recorder.record_response(call.response)
            call.evidence = _evidence(recorder, prompt, call.response, monitored=enclosing is not None)


class _Call:
    response: Any
    evidence: EvaluationEvidence


def _evidence(
    recorder: EvidenceRecorder, prompt: Any, response: Any, *, monitored: bool
) -> EvaluationEvidence:
    exchange = {"prompt": prompt_text(prompt), "response": response_text(response)}
    recorded = recorder.evidence()
    if monitored or any(item["type"] not in ("message", "state_transition") for item in recorded.trace):
        return EvaluationEvidence(**{**vars(recorded), **exchange})
    return EvaluationEvidence(exchange["prompt"], exchange["response"])
