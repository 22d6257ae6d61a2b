"""From requests to typed values, and from typed values to responses."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from critiqor.errors import CritiqorError
from critiqor.live.supervisor import Supervisor
from critiqor.runs.folder import RunFolder

LONGEST_BODY = 2**14

Model = TypeVar("Model", bound=BaseModel)


def supervisor_of(request: Request) -> Supervisor:
    supervisor: Supervisor = request.app.state.supervisor
    return supervisor


def folder_of(request: Request) -> RunFolder:
    try:
        return supervisor_of(request).store.get(request.path_params["run_id"])
    except CritiqorError as error:
        raise HTTPException(404, str(error)) from error


def query_of(request: Request, model: type[Model]) -> Model:
    try:
        return model.model_validate({name: value for name, value in request.query_params.items() if value})
    except ValidationError as error:
        raise _bad_request(error.errors()[0]) from error


async def body_of(request: Request, model: type[Model]) -> Model:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LONGEST_BODY:
            raise HTTPException(413, f"The request is over the limit of {LONGEST_BODY // 2**10} KiB.")
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise _bad_request(error.errors()[0]) from error


def answer(model: BaseModel) -> Response:
    return Response(model.model_dump_json(), media_type="application/json")


def _bad_request(problem: Mapping[str, Any]) -> HTTPException:
    place = ".".join(map(str, problem["loc"])) or "The request"
    return HTTPException(400, f"{place}: {problem['msg'].removeprefix('Value error, ')}.")
