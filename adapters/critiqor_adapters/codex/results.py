"""What Codex writes around a tool's result: the exit code, a process that runs on, a refusal."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from critiqor.lazy_regex import regex
from critiqor_adapters.content import attachments_in, text_of
from critiqor_adapters.values import decoded, integer, label, mapping

_PREAMBLE = regex(
    r"((?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output|Script) ?.{0,80}\n){1,6})"
    r"Output:\n?"
)
_EXIT_CODE = regex(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})", re.MULTILINE)
_PROCESS = regex(r"running with (?:session|cell) ID (\S+)")
_REFUSAL = regex(r".{0,40}(?:blocked by PreToolUse hook|rejected by user|aborted by user)")
_FAILURES = ("apply_patch verification failed", "failed to parse function arguments", "unsupported call")


@dataclass
class Result:
    text: str
    status: Literal["ok", "error", "blocked", "running"] | None = None
    exit_code: int | None = None
    process: str = ""
    """The id under which a command that has not ended is polled."""
    attachments: int = 0


def result_of(output: Any) -> Result:
    result = Result(text_of(output), attachments=attachments_in(output))
    if preamble := _PREAMBLE.match(result.text):
        result.text = result.text[preamble.end() :].removeprefix("\n").removeprefix("Script error:\n")
        result.exit_code = int(found[1]) if (found := _EXIT_CODE.search(preamble[1])) else None
        result.process = found[1] if (found := _PROCESS.search(preamble[1])) else ""
        result.status = "error" if preamble[1].startswith("Script failed") else None
    _unwrap(result)
    if result.exit_code is not None:
        result.status = "error" if result.exit_code else "ok"
    elif _REFUSAL.match(result.text):
        result.status = "blocked"
    elif result.process:
        result.status = "running"
    elif result.text.startswith(_FAILURES):
        result.status = "error"
    return result


def _unwrap(result: Result) -> None:
    """Older versions wrap a command's output in JSON, and so does a script that prints its whole result."""
    wrapper = mapping(decoded(result.text)) if result.exit_code is None else {}
    if isinstance(wrapper.get("output"), str) and not wrapper.keys().isdisjoint(
        ("metadata", "wall_time_seconds")
    ):
        result.text = wrapper["output"]
        result.exit_code = integer((mapping(wrapper.get("metadata")) or wrapper).get("exit_code"))
        result.process = label(wrapper.get("session_id"))
