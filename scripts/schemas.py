"""Writes the JSON Schemas of the stored formats to docs/schemas/."""

import ast
import inspect
import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import DataclassSchema, ModelSchema

from critiqor.alerts.message import Alert
from critiqor.critic.memory import StoredMemory
from critiqor.diagnosis import Diagnosis, Source
from critiqor.events import AnyEvent
from critiqor.fleet.days import RunSpend
from critiqor.history.contribution import Contribution
from critiqor.index.events import IndexEvent
from critiqor.live.controls import Controls
from critiqor.runs.evaluations import Evaluations
from critiqor.runs.folder import RunInfo
from critiqor.runs.session_file import Seal
from critiqor.runs.summary import RunSummary
from critiqor.runs.used_settings import UsedSettings
from critiqor.sdk.record import EvaluationRecord
from critiqor.service.edits import SetupRecord
from critiqor.service.presence import Presence

FOLDER = Path(__file__).parent.parent / "docs" / "schemas"


class Runtime(BaseModel):
    created_at: float
    source: Source


class SessionMetrics(BaseModel):
    events: dict[str, int]
    tool_calls: int
    tokens: dict[str, int]


class Session(BaseModel):
    """`session.json`. Each event of the timeline also has its `id`."""

    schema_version: int
    run_id: str
    runtime: Runtime
    timeline: list[AnyEvent]
    tool_activity: dict[str, dict[str, int]]
    memory_events: list[str]
    metrics: SessionMetrics
    seal: Seal


FORMATS: dict[str, Any] = {
    "alert": Alert,
    "contribution": Contribution,
    "control": Controls,
    "diagnosis": Diagnosis,
    "evaluation-record": EvaluationRecord,
    "evaluations": Evaluations,
    "event": AnyEvent,
    "index-event": IndexEvent,
    "insight-memory": StoredMemory,
    "run": RunInfo,
    "service": Presence,
    "session": Session,
    "settings": UsedSettings,
    "setup": SetupRecord,
    "spend": RunSpend,
    "summary": RunSummary,
}


class Described(GenerateJsonSchema):
    """Describes each field by its docstring. Pydantic can, but then it parses source at every start."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        return described(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: DataclassSchema) -> JsonSchemaValue:
        return described(super().dataclass_schema(schema), schema["cls"])


def described(schema: JsonSchemaValue, kind: type) -> JsonSchemaValue:
    for base in (base for base in kind.__mro__ if base.__module__.startswith("critiqor")):
        for name, text in field_docstrings(base):
            if name in schema["properties"]:
                schema["properties"][name]["description"] = text
    return schema


def field_docstrings(kind: type) -> Iterator[tuple[str, str]]:
    [definition] = ast.parse(inspect.getsource(kind)).body
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, inspect.cleandoc(text)


@cache
def schemas() -> dict[str, dict[str, Any]]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    found = {
        name: {**dialect, **TypeAdapter(kind).json_schema(schema_generator=Described)}
        for name, kind in FORMATS.items()
    }
    found["evaluation-record"]["properties"]["schema_version"] = {"type": "integer"}  # added by to_dict()
    return found


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, schema in schemas().items():
        (FOLDER / f"{name}.json").write_text(json.dumps(schema, indent=1) + "\n", encoding="utf-8")
