"""The OpenAPI 3.1 document."""

from importlib.metadata import version
from typing import Any

from pydantic.json_schema import models_json_schema

from critiqor.index.http import limits
from critiqor.index.http.operations import OPERATIONS, Operation, StreamQuery
from critiqor.index.payload import LARGEST_RUN, Fields
from critiqor.index.views import View

STREAM_PATH = "/v1/events/stream"

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    "400": "The body is not JSON.",
    "401": "The key is missing, unknown or revoked.",
    "404": "It does not exist, or you may not see it.",
    "413": "The body is too large.",
    "422": "The request is not valid. Nothing was stored.",
    "429": "Too many requests. Retry-After gives the seconds to wait.",
    "503": "The database cannot be used at the moment.",
}


class Problem(View):
    error: str
    """The cause, and the next step."""


def document(requests_per_minute: int) -> Json:
    bodies = [operation.takes for operation in OPERATIONS if operation.method != "GET"]
    answers = [operation.gives for operation in OPERATIONS if operation.gives is not dict]
    models: list[Any] = [(model, "validation") for model in (*bodies, *answers, Problem)]
    _, definitions = models_json_schema(models, ref_template=_REFERENCE)
    paths: dict[str, Json] = {}
    for operation in OPERATIONS:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _described(operation)
    paths[STREAM_PATH] = {
        "get": {
            "operationId": "stream_events",
            "summary": "Your tenant's events as Server-Sent Events. Last-Event-ID takes the place of after.",
            "security": [{"key": []}],
            "parameters": _parameters(StreamQuery),
            "responses": _responses({"text/event-stream": {"schema": {"type": "string"}}}),
        }
    }
    rate = f"{requests_per_minute:,} requests a minute for each caller" if requests_per_minute else "any rate"
    description = (
        f"Limits: {rate}; {limits.LARGEST_BODY // 2**20} MiB a body; {limits.LARGEST_BATCH:,} runs a batch; "
        f"{LARGEST_RUN // 2**10} KiB a run; {limits.LARGEST_PAGE} items a page; "
        f"{limits.STREAMS_PER_TENANT} open streams a tenant."
    )
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Critiqor reliability index",
            "version": version("critiqor"),
            "description": description,
        },
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _described(operation: Operation) -> Json:
    described: Json = {
        "operationId": operation.handler.__name__,
        "summary": operation.handler.__doc__,
        "security": [{"key": []}] if operation.needs_key else [{"key": []}, {}],
        "responses": _responses(_json(operation.gives)),
    }
    if operation.method == "GET":
        return {**described, "parameters": _parameters(operation.takes)}
    return {**described, "requestBody": {"required": True, "content": _json(operation.takes)}}


def _parameters(query: type[Fields]) -> list[Json]:
    schema = query.model_json_schema()
    parameters = []
    for name, field in schema["properties"].items():
        if "anyOf" in field:  # a query has no null: the parameter is left out
            field["anyOf"] = [choice for choice in field["anyOf"] if choice.get("type") != "null"]
            field.pop("default", None)
        parameters.append(
            {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}
        )
    return parameters


def _responses(content: Json) -> Json:
    refusals = {
        status: {"description": text, "content": _json(Problem)} for status, text in _REFUSALS.items()
    }
    return {"200": {"description": "Done.", "content": content}, **refusals}


def _json(model: type) -> Json:
    schema = {"type": "object"} if model is dict else {"$ref": _REFERENCE.format(model=model.__name__)}
    return {"application/json": {"schema": schema}}
