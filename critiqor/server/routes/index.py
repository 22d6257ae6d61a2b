"""The configured index, asked on the page's behalf. Nothing about a local run is sent to it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import anyio
from pydantic import Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.index.views import AgentDetail, FailureDistribution, Leaderboard
from critiqor.server.exchange import answer, query_of, supervisor_of

if TYPE_CHECKING:
    from critiqor.index.client import IndexClient

AGENTS_SHOWN = 20

Answer = TypeVar("Answer")


class IndexOverview(Part):
    """Empty when no index is configured."""

    leaderboard: Leaderboard | None = None
    failures: FailureDistribution | None = None


class AgentQuery(Part):
    agent_id: str = Field(max_length=500)
    owner: str | None = Field(None, max_length=500)


async def overview(request: Request) -> Response:
    settings = supervisor_of(request).settings.index
    if not settings.url:
        return answer(IndexOverview())

    def question(index: "IndexClient") -> IndexOverview:
        leaderboard = index.leaderboard(settings.category, limit=AGENTS_SHOWN)
        return IndexOverview.model_validate(
            {"leaderboard": leaderboard, "failures": index.failures(settings.category)}
        )

    return answer(await anyio.to_thread.run_sync(_ask, settings.url, question, abandon_on_cancel=True))


async def agent(request: Request) -> Response:
    settings, query = supervisor_of(request).settings.index, query_of(request, AgentQuery)
    if not settings.url:
        raise HTTPException(404, "No index is configured. Set `url` under `[index]` in critiqor.toml.")

    def question(index: "IndexClient") -> AgentDetail:
        return AgentDetail.model_validate(
            index.agent(query.agent_id, owner=query.owner, category=settings.category)
        )

    return answer(await anyio.to_thread.run_sync(_ask, settings.url, question, abandon_on_cancel=True))


def _ask(url: str, question: Callable[["IndexClient"], Answer]) -> Answer:
    from critiqor.index.client import IndexClient  # httpx is slow to import, and most runs have no index

    try:
        with IndexClient(url) as index:
            return question(index)
    except CritiqorError as error:
        raise HTTPException(502, str(error)) from error
    except ValidationError as error:
        advice = "Check that it runs the same version of Critiqor."
        raise HTTPException(502, f"The index answered in a form that is not known here. {advice}") from error


ROUTES = [Route("/index", overview), Route("/index/agent", agent)]
