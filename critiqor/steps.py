"""A tool call together with its result."""

import json
from dataclasses import dataclass
from functools import cached_property

from critiqor.events import ToolCallEvent, ToolOutputEvent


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

    @cached_property
    def failed(self) -> bool:
        """Whether the call failed, judged from the result and not from the runtime's flag alone."""
        if self.output.exit_code is not None:
            return self.output.exit_code != 0
        return self.output.status in ("error", "blocked")

    @cached_property
    def call_key(self) -> int:
        """Equal for calls that ask for the same thing."""
        return hash((self.tool, self.call.sha256 or json.dumps(self.call.args, sort_keys=True, default=str)))

    @cached_property
    def result_key(self) -> int:
        """Equal for results that say the same thing."""
        return hash((self.output.exit_code, self.output.sha256 or self.output.text))
