"""`CritiqorTracer`: records an agent through its framework's hooks."""

from typing import Any, Self

from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.hookup import hook_up
from critiqor.sdk.recording import Recording


class CritiqorTracer:
    """What the agent does goes to the enclosing `monitor()`, and is also kept here until `finish()`."""

    def __init__(self, agent: object) -> None:
        """Raises `CritiqorError` for an agent that cannot be observed."""
        self._recording = Recording()
        self._hookup = hook_up(agent)
        self._hookup.join(self._recording)
        self._attached = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()

    @property
    def events(self) -> list[dict[str, Any]]:
        """The trace so far. Each item's `event` is its name, such as `tool_start`."""
        return self._recording.evidence().trace

    def record(self, event: str, /, **fields: Any) -> None:
        """Adds a trace item by hand."""
        self._recording.record_item({**fields, "event": event})

    def finish(self, response: Any = None, *, prompt: Any = None) -> EvaluationEvidence:
        """The evidence since the last `finish()`. The tracer stays attached."""
        finished = self._recording
        evidence = finished.finish(response, prompt)
        self._recording = Recording()
        if self._attached:
            self._hookup.join(self._recording)
            self._hookup.leave(finished)
        return evidence

    def detach(self) -> None:
        self._attached = False
        self._recording.catch_up()
        self._hookup.leave(self._recording)


attach_critiqor = CritiqorTracer
