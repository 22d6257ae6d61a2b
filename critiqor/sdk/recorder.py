"""`monitor()` and `wrap_tool()`: recording an agent by hand."""

from pathlib import Path
from typing import Any, Self

from critiqor.diagnosis import Diagnosis
from critiqor.sdk.config import PathLike, default_runs_folder
from critiqor.sdk.errors import InvalidInput
from critiqor.sdk.evidence import EvaluationEvidence
from critiqor.sdk.recording import Recording, current_recording
from critiqor.sdk.tools import End, Tool, watched


class EvidenceRecorder:
    """Records what happens inside a `with` or `async with` block as one run. Only the guard raises.

    With `runs_dir`, or `live=True` for the usual one, the run is stored as it happens and then finalized.
    """

    def __init__(
        self,
        prompt: Any = "",
        *,
        live: bool = False,
        runs_dir: PathLike | None = None,
        agent: str | None = None,
        config: PathLike | None = None,
    ) -> None:
        if not isinstance(agent, str | None):
            raise InvalidInput(
                f"monitor(agent=) takes a name, not a {type(agent).__name__}. To observe the agent, "
                "call attach_critiqor(agent)."
            )
        if live and runs_dir is None:
            runs_dir = default_runs_folder()
        folder = None if runs_dir is None else Path(runs_dir).expanduser()
        self._recording = Recording(prompt, runs_dir=folder, agent=agent, config=config)
        self._recording.protect()

    def __enter__(self) -> Self:
        self._recording.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._recording.__exit__(kind, error, traceback)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    @property
    def run_id(self) -> str | None:
        """The run's name in the runs folder, if it is stored."""
        return self._recording.run_id

    @property
    def diagnosis(self) -> Diagnosis | None:
        """The stored run's diagnosis, once the run has ended."""
        return self._recording.diagnosis

    def wrap_tool(self, name: str, function: Tool) -> Tool:
        """The function, watched from any thread. After this run, it reports to the enclosing `monitor()`."""
        own = self._recording
        return watched(
            function, lambda args: _begin_enclosed(name, args) if own.closed else own.begin_call(name, args)
        )

    def record(self, event: str, /, **fields: Any) -> None:
        """Adds a trace item, such as `record("retry", reason="rate limit")`."""
        self._recording.record_item({**fields, "event": event})
        if event in ("model_start", "llm_call"):  # or a loop that catches its tools' errors would spend on
            self._recording.permit()

    def evidence(self) -> EvaluationEvidence:
        """The evidence so far."""
        return self._recording.evidence()

    def finish(self, response: Any = None) -> EvaluationEvidence:
        """Ends the run and gives its evidence."""
        return self._recording.finish(response)


monitor = EvidenceRecorder


def wrap_tool(name: str, function: Tool) -> Tool:
    """The function, watched by whichever `monitor()` or `Critiqor.run` encloses each call."""
    return watched(function, lambda args: _begin_enclosed(name, args))


def _begin_enclosed(tool: str, args: dict[str, Any]) -> End | None:
    recording = current_recording()
    return recording.begin_call(tool, args) if recording else None
