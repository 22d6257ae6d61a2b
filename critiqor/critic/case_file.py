"""What the rows of a case file mean."""

import json
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from critiqor.critic.cases import Case, Entry, Retry, case_of_run
from critiqor.critic.rows import read_rows, spelling
from critiqor.errors import CritiqorError
from critiqor.runs.store import RunStore
from critiqor.sdk.values import as_text
from critiqor.wording import excerpt

ALIASES = {
    "prompt": "task",
    "question": "task",
    "input": "task",
    "response": "answer",
    "output": "answer",
    "name": "id",
    "expected_answer": "reference",
    "expected_output": "reference",
    "ground_truth": "reference",
}


def agent_names(value: Any) -> Any:
    """From a list, or from text such as "billing, search" or "none"."""
    if isinstance(value, str):
        value = json.loads(value) if value.startswith("[") else re.split(r"[,;|]", value)
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return [name.strip() for name in value if name.strip().lower() not in ("", "none")]
    return value


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return json.loads(value) if value.startswith("[") else [value]
    return value


def _text(value: Any) -> Any:
    return value if isinstance(value, list | dict) else as_text(value)


Names = Annotated[list[str], BeforeValidator(agent_names)]
Text = Annotated[str, BeforeValidator(_text)]


class _Call(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tool: str
    args: Any = None
    output: Any = None


class _Row(BaseModel):
    id: Text = ""
    run: str | None = None
    task: Text = ""
    answer: Text = ""
    first_answer: Text | None = None
    reference: Text | None = None
    topic: Text | None = None
    context: Text = ""
    tool_calls: Annotated[list[_Call], BeforeValidator(_listed)] = []
    tools: Names = []
    agents: Names = []
    expected_agents: Names | None = None
    needs_fresh_facts: bool = False


def read_cases(path: Path, store: RunStore) -> list[Case]:
    """Every mistake is found before any model is asked."""
    cases = []
    for number, (place, fields) in enumerate(read_rows(path, {*_Row.model_fields, *ALIASES}), 1):
        try:
            cases.append(_case(_row(fields), f"{path.stem}:{number}", store))
        except CritiqorError as error:
            raise CritiqorError(f"{path}, {place}: {error}") from error
    if not cases:
        raise CritiqorError(f"{path} holds no case. A case needs a task and an answer, or a run.")
    return cases


def _by_field(fields: dict[Any, Any]) -> dict[str, Any]:
    """In many data sets `answer` is the right one and `response` the agent's, so neither may just win."""
    given = {
        spelling(name): value.strip() if isinstance(value, str) else value for name, value in fields.items()
    }
    if given.get("id"):
        given.pop("name", None)
    named: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for name, value in given.items():
        field = ALIASES.get(name, name)
        if named.get(field) in (None, ""):
            named[field], sources[field] = value, name
        elif value not in (None, "", named[field]):
            advice = (
                "Rename one; a known good answer goes in reference." if field == "answer" else "Rename one."
            )
            raise CritiqorError(f"{sources[field]} and {name} differ, and both mean the {field}. {advice}")
    return named


def _row(fields: Any) -> _Row:
    if not isinstance(fields, dict):
        raise CritiqorError("a case must be an object with a task and an answer, or a run.")
    named = _by_field(fields)
    for name in named.keys() - _Row.model_fields.keys():
        # Other columns are the user's own, but a misspelt expectation must not pass unchecked.
        if close := get_close_matches(name, _Row.model_fields.keys() - named.keys(), n=1, cutoff=0.8):
            raise CritiqorError(f"unknown field {excerpt(name)}. Did you mean {close[0]}?")
    if not (named.get("run") or (named.get("task") and "answer" in named)):
        raise CritiqorError("a case needs a task and an answer, or a run.")
    try:
        return _Row.model_validate({name: value for name, value in named.items() if value not in (None, "")})
    except ValidationError as error:
        problem = error.errors()[0]
        raise CritiqorError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from error
    except RecursionError:
        raise CritiqorError("a field holds JSON that is nested too deeply. Flatten it.") from None


def _case(row: _Row, default_id: str, store: RunStore) -> Case:
    if row.run:
        case = case_of_run(row.id or row.run, store.get(row.run))
    else:
        entries = [Entry("system", row.context)] if row.context else []
        entries.append(Entry("user", row.task))
        for call in row.tool_calls:
            entries.append(Entry("call", as_text(call.args), call.tool))
            entries.append(Entry("result", as_text(call.output), call.tool))
        entries.append(Entry("reply", row.answer))
        used = list(dict.fromkeys(call.tool for call in row.tool_calls))
        case = Case(
            row.id or default_id, entries, agents=row.agents, tools_used=used, tools_offered=row.tools
        )
        if row.first_answer is not None:
            case.retries = [Retry(row.task, row.first_answer, row.answer)]
    case.expected_agents, case.needs_fresh_facts = row.expected_agents, row.needs_fresh_facts
    case.reference, case.topic = row.reference, row.topic
    return case
