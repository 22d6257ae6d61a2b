"""`CritiqorTracer`: records an agent through its framework's hooks."""

from collections.abc import Mapping
from typing import Any, Self

from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.hookup import Hookup, hook_up
from critiqor.sdk.recorder import EvidenceRecorder


class CritiqorTracer:
    """What the agent does goes to the enclosing `monitor()`, and is also kept here until `finish()`."""

    def __init__(self, agent: object = None) -> None:
        self.agent = agent
        self.recorder = EvidenceRecorder()
        self._hookup: Hookup | None = None
        if agent is not None:
            self.attach(agent)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()

    @property
    def framework(self) -> str:
        return self._hookup.framework if self._hookup else "generic"

    @property
    def events(self) -> list[dict[str, Any]]:
        """The trace so far. Each item's `event` is its name, such as `tool_start`."""
        return self.evidence().trace

    def attach(self, agent: object) -> Self:
        """Raises `CritiqorError` for an agent that cannot be observed."""
        self.detach()
        self.agent, self._hookup = agent, hook_up(agent)
        self._hookup.join(self)
        return self

    def detach(self) -> None:
        if self._hookup:
            self.recorder.catch_up()
            self._hookup.leave(self)
            self._hookup = None

    def record(self, event: str, payload: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Adds a trace item by hand."""
        self.recorder.record_event(event, payload, **fields)

    def evidence(self) -> EvaluationEvidence:
        return self.recorder.evidence()

    def finish(self, response: Any = None, *, prompt: Any = None) -> EvaluationEvidence:
        """The evidence since the last `finish()`. The tracer stays attached."""
        evidence = self.recorder.finish(response, prompt=prompt)
        self.recorder = EvidenceRecorder()
        return evidence


attach_critiqor = CritiqorTracer
