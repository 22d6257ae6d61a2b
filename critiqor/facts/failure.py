"""Whether a tool call failed. Runtimes flag it wrongly both ways, so the exit code and the text count too."""

import re
from itertools import chain
from typing import Any

from critiqor.events import ToolOutputEvent
from critiqor.facts.arguments import Arguments, json_object
from critiqor.facts.envelope import exit_code_in
from critiqor.lazy_regex import regex
from critiqor.wording import excerpt

EDGE = 600
LONGEST_ERROR_BODY = 4000
BROKEN_PIPE = 141

_EXIT_NOTE = regex(
    r"[(\[]?(?:(?:the )?(?:command|process) (?:(?:completed|finished|failed) with )?)?"
    r"(?:exit(?:ed)?(?: with)?(?: exit)? ?(?:code|status)|return ?code):? ?(-?\d{1,3})\b[.)\]]{0,2}",
    re.IGNORECASE,
)
_OPENS_WITH_ERROR = regex(
    r"[^\w\n]{0,4}(?:tool_use_error>|(?:[\w.]{0,60}(?:error|exception)|fatal|panic|failure|failed)"
    r"(?: ?[:(\[!]| \d{3}\b|$| (?:executing|calling|invoking|while|when|during|in|from|code|occurred)\b"
    r"| \w{2,20}ing\b[^:\n]{0,120}:)"
    r"|traceback \(most recent|(?:failed|unable) to |(?:could not|couldn't|cannot|can't) \w"
    r"|an? (?:\w+ )?error (?:has )?occurred|[\w ,]{1,40} exited with an error"
    r"|mcp error|(?:permission|access) denied|unauthori[sz]ed\b|forbidden\b|not found\.?$"
    r"|invalid (?:\w+ ){0,2}(?:arg|param|input|key|token|request)"
    r"|validation (?:failed|error)|missing required|unknown tool"
    r"|tool [\w.'\"`-]{1,60} (?:was )?not found|no such (?:file|tool)"
    r"|(?:request|command|connection|operation|authentication|login) (?:failed|timed out|refused)|timed out\b"
    r"|rate limit(?:ed| exceeded| reached)|too many requests|npm err"
    r"|e(?:noent|acces|perm|connrefused|timedout)\b"
    r"|http(?:/[\d.]{1,3}| error)?:? [45]\d\d\b|[45]\d\d:? (?:bad|unauth|forbid|not found|too many"
    r"|internal|service|gateway)"
    r"|(?:erreur|fehler|erro|errore|fout|błąd|hata|ошибка|错误|錯誤|エラー|오류) ?[:：]|curl: \(\d)",
    re.IGNORECASE,
)
_HTTP_REFUSAL = regex(r"HTTP/[\d.]{1,3} [45]\d\d\b")
_SHELL_ERROR = regex(r": (?:command not found|not found|No such file or directory|Permission denied)")
_ACCESS_ERROR = regex(
    r"no such file|enoent|eacces|eisdir|not found|not exist|permission denied|is a directory|outside|escapes",
    re.IGNORECASE,
)
_TELLING_LINE = regex(
    r"error|exception|fatal|fail|denied|not found|no such|cannot|could not|unable|refused|timed out|invalid"
)
_VERDICT_LINE = regex(r"[\w.]{1,60}(?:Error|Exception): \S|[=\s]{0,80}no tests ran")
_FILLER = regex(r"[=_*-]{3,200}(?: \w{1,60} [=_*-]{3,200})?|[\w ]{1,20}: \((?:none|empty)\)")
_MESSAGE_FIELD = regex(r'"message": ?"([^"\n]{1,300})')
_BODY_HINT = regex(r'rror|false|fail|FAIL|ERROR|isabled|navailable|ode"|tatus": ?[45]|denied|forbidden')
_FAILED_STATES = frozenset({"error", "failed", "failure", "fail", "denied", "forbidden", "unavailable"})


def failure_of(output: ToolOutputEvent, arguments: Arguments) -> str | None:
    """Why the call failed, in a few words, or None if it did not."""
    if output.status == "running":
        return None
    text = output.text.strip()
    if output.status == "blocked":
        return _reason(text) or "blocked"
    body = json_object(text) if output.status == "error" or _may_be_error_body(text) else None
    code = output.exit_code
    if code is None and not (arguments.path and arguments.only_displays):
        code = _stated_exit_code(text, body)
    if code:
        return _exit_failure(code, text, body, arguments)
    if code is None and output.status == "error":
        if text.lower() in ("", "error") and arguments.asks_yes_or_no:
            return None
        if body and (body.get("ok") is True or body.get("success") is True):
            return None
        return (body and _body_failure(body)) or _reason(text) or "an error with no message"
    if body is not None:
        reason = _body_failure(body)
        is_file = arguments.only_displays and "pattern" not in arguments.named
        is_content = reason and is_file and (code == 0 or not _ACCESS_ERROR.search(reason))
        return None if is_content else reason
    return _text_failure(text, arguments, vouched=code == 0 or output.status == "ok")


def _may_be_error_body(text: str) -> bool:
    return text.startswith("{") and len(text) < LONGEST_ERROR_BODY and _BODY_HINT.search(text) is not None


def _stated_exit_code(text: str, body: dict[str, Any] | None) -> int | None:
    if body:
        return exit_code_in(body)
    header, output, _ = text[:300].partition("\nOutput:")
    note = _EXIT_NOTE.match(text) or (output and _note_among(header.split("\n")))
    if not note and ("code" in (tail := text[-300:].lower()) or "status" in tail):
        note = _note_among(tail.split("\n")[-4:])
    return int(note[1]) if note else None


def _note_among(lines: list[str]) -> re.Match[str] | None:
    return next(filter(None, map(_EXIT_NOTE.fullmatch, reversed(lines))), None)


def _exit_failure(code: int, text: str, body: dict[str, Any] | None, arguments: Arguments) -> str | None:
    if body:
        text = str(body.get("stderr") or body.get("error") or body.get("output") or body.get("stdout") or "")
    if code == BROKEN_PIPE or (
        code == 1 and arguments.asks_yes_or_no and not _SHELL_ERROR.search(text[:EDGE])
    ):
        return None
    reason = _reason(text)
    return f"exit {code}: {reason}" if reason else f"exit {code}"


def _body_failure(body: dict[str, Any]) -> str | None:
    error = body.get("error") or (body.get("errors") if not body.get("data") else None)
    if isinstance(error, list):
        error = error[0] if error else None
    if isinstance(error, dict):
        error = error and str(error.get("message") or error.get("code") or error)
    if isinstance(error, str) and error.lower() in ("none", "null", "ok", "false"):
        error = None
    if body.get("ok") is True or body.get("success") is True:
        return None
    state = body.get("status", body.get("status_code", body.get("statusCode")))
    # A record that was looked up may well describe something that failed.
    is_record = "id" in body and "jsonrpc" not in body
    failed = (
        body.get("ok") is False
        or body.get("success") is False
        or body.get("isError") is True
        or body.get("unavailable") is True
        or (body.get("disabled") is True and "results" in body)
        or (type(state) is int and 400 <= state < 600)
        or (not is_record and (isinstance(error, str) or error is True))
        or (not is_record and len(body) <= 4 and isinstance(state, str) and state.lower() in _FAILED_STATES)
    )
    if not failed:
        return None
    told = error if isinstance(error, str) else body.get("message") or body.get("reason") or state
    return excerpt(str(told or "the result reports failure"), 120)


def _text_failure(text: str, arguments: Arguments, *, vouched: bool) -> str | None:
    first, _, rest = text[:EDGE].partition("\n")
    if rest and arguments.path and arguments.only_displays:
        return None
    if not (_OPENS_WITH_ERROR.match(first) or (not rest and _SHELL_ERROR.search(first))):
        return None
    if arguments.only_displays:
        is_refusal = not rest and (_ACCESS_ERROR.search(first) or (not vouched and first.startswith("Error")))
        return _reason(text) if is_refusal and not (vouched and arguments.command) else None
    if _HTTP_REFUSAL.match(first):
        return excerpt(first, 120)
    last = text[-EDGE:].rpartition("\n")[2]
    if rest and (vouched or len(text) > LONGEST_ERROR_BODY) and not _TELLING_LINE.search(last.lower()):
        return None  # it complained, and then got on with the job
    is_search_hit = (
        len(text) > 300 and not arguments.named.keys().isdisjoint(("query", "q")) and "http" in rest
    )
    return None if is_search_hit else _reason(text)


def _reason(text: str) -> str:
    """The line that best says what went wrong."""
    window = text if len(text) <= 2 * EDGE else f"{text[:EDGE]}\n{text[-EDGE:]}"
    lines = [line.strip() for line in window.split("\n")]
    lines = [line for line in lines if line and not (_EXIT_NOTE.fullmatch(line) or _FILLER.fullmatch(line))]
    if "Traceback (most" in text[:LONGEST_ERROR_BODY] or '  File "' in window:
        lines = [line for line in reversed(lines) if not line.startswith(("raise ", "File "))]
    telling = (line for line in lines if _TELLING_LINE.search(line.lower()))
    line = next(chain(filter(_VERDICT_LINE.match, lines), telling, lines), "")
    if line.endswith(("{", "[")) and (message := _MESSAGE_FIELD.search(window)):
        line = message[1]
    elif line.endswith(":") and line != lines[-1] and "Traceback" not in line:
        line = f"{line} {lines[lines.index(line) + 1]}"  # a heading, with the reason under it
    return excerpt(line.strip("= ").removeprefix("<tool_use_error>").removesuffix("</tool_use_error>"), 120)
