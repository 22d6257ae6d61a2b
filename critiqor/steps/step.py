"""A tool call together with its result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from critiqor.events import ToolCallEvent, ToolOutputEvent
from critiqor.steps.arguments import Arguments
from critiqor.steps.envelope import unwrapped
from critiqor.steps.failure import failure_of
from critiqor.steps.noise import EDGE, digest, in_any_order, steady_call, steady_result, without_echoes
from critiqor.wording import excerpt

T = TypeVar("T")
SHORTEST_QUOTATION = 8


class _Once(Generic[T]):
    """`functools.cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, step: Any, owner: type | None = None) -> T:
        if step is None:
            return self  # type: ignore[return-value]
        value = step.__dict__[self._compute.__name__] = self._compute(step)
        return value


@dataclass
class Step:
    """Made when the result arrives. Each property is worked out once and shared by all detectors."""

    call: ToolCallEvent
    output: ToolOutputEvent

    @property
    def tool(self) -> str:
        return self.call.tool

    @property
    def events(self) -> tuple[ToolCallEvent, ToolOutputEvent]:
        return self.call, self.output

    @_Once
    def arguments(self) -> Arguments:
        return Arguments(self.call.args)

    @_Once
    def _result(self) -> ToolOutputEvent:
        return self.output if self.arguments.command is None else unwrapped(self.output)

    @property
    def text(self) -> str:
        """The result. Of a command, what it printed, without colours or a wrapper of JSON."""
        return self._result.text

    @_Once
    def failure(self) -> str | None:
        """Why the call failed, in a few words; None if it did not."""
        return failure_of(self._result, self.arguments)

    @_Once
    def failed(self) -> bool:
        """Whether the call failed, judged from the result and not from the runtime's flag alone."""
        return self.failure is not None

    @_Once
    def label(self) -> str:
        """The call as a sentence names it: `exec` (`npm test`)."""
        arguments = self.arguments
        subject = arguments.command or arguments.path or ", ".join(value for _, value in arguments.values[:3])
        tool = excerpt(self.tool, 60)
        return f"`{tool}` (`{excerpt(subject, 60)}`)" if subject.strip() else f"`{tool}`"

    @_Once
    def call_key(self) -> int:
        """Equal for calls that ask for the same thing, whatever their request ids and retry counters."""
        return digest(self.tool, self.call.sha256 or steady_call(self.call.args))

    @_Once
    def result_key(self) -> int:
        """Equal for results that say the same thing, whatever their timestamps, durations and fresh ids."""
        output = self._result
        # An image cannot be compared, so a result that holds one is always new.
        unseen = output.seq if output.attachments else output.sha256
        if unseen:
            return digest(output.exit_code, unseen)
        text = steady_result(output.text)
        return digest(output.exit_code, in_any_order(text) if self.failed else text)

    @_Once
    def error_key(self) -> int:
        """Like `result_key`, but also equal when an error only differs by quoting other arguments."""
        text, values = self.text, [value for _, value in self.arguments.values[:20]]
        for value in values:
            if len(value) >= SHORTEST_QUOTATION:
                text = text.replace(value, "#")
        text = steady_result(text if len(text) <= EDGE else text[: EDGE // 2] + text[-EDGE // 2 :])
        return digest(self._result.exit_code, in_any_order(without_echoes(text, values)))
