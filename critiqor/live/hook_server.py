"""Where hooks ask: a Unix socket that only its owner can open, which no web page can reach."""

import json
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import SocketStream
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from critiqor.errors import CritiqorError
from critiqor.guard.critiqor_hook import PROTOCOL, TOLD_SUFFIX
from critiqor.guard.hookup import short_path
from critiqor.hooks import Answer, Question
from critiqor.plugins import profile_of
from critiqor.reading.records import MALFORMED

LONGEST_QUESTION = 16 * 2**20
READING_SECONDS = 10
OBSERVER = "-"
"""In place of an agent's name: a plugin of ours, which asks in our own words and also takes orders."""

Decide = Callable[[str, Question, float], Awaitable[Answer | None]]
"""Given the agent's name, its question, and the time at which the hook stops waiting."""
Others = Callable[[Question], list[Path]]
"""Where else to ask, when we have no answer."""

_QUESTION = TypeAdapter(Question)

log = logging.getLogger(__name__)


class _Unreadable(Exception):
    """It holds the kind of error only, as the question may hold a secret."""


@asynccontextmanager
async def answering(
    address: Path, decide: Decide, others: Others = lambda question: []
) -> AsyncIterator[None]:
    address.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        held = FileLock(f"{address}.lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise CritiqorError(f"Another Critiqor is answering hooks at {address}. Stop it first.") from None
    with held:
        with short_path(address) as path:
            listener = await anyio.create_unix_listener(path, mode=0o600)
        await anyio.Path(f"{address}{TOLD_SUFFIX}").unlink(missing_ok=True)
        async with listener, anyio.create_task_group() as tasks:
            tasks.start_soon(listener.serve, partial(_serve, partial(_reply, decide, others)))
            yield
            tasks.cancel_scope.cancel()


async def _serve(reply_to: Callable[[bytearray], Awaitable[dict[str, object]]], hook: SocketStream) -> None:
    async with hook:
        reply: dict[str, object] = {}
        try:
            if received := await _received(hook):
                reply = await reply_to(received)
        except _Unreadable as error:
            log.warning("A hook's question could not be read (%s), and was let through.", error)
        except Exception:  # the agent runs on, and so do we
            log.exception("A hook's question could not be answered")
        with suppress(anyio.BrokenResourceError, OSError):
            await hook.send(json.dumps(reply).encode() + b"\n")


async def _received(hook: SocketStream) -> bytearray | None:
    received = bytearray()
    with anyio.fail_after(READING_SECONDS):
        async for chunk in hook:
            if len(received) <= LONGEST_QUESTION:
                received += chunk
    return received if len(received) <= LONGEST_QUESTION else None


async def _reply(decide: Decide, others: Others, received: bytearray) -> dict[str, object]:
    heading, _, said = received.decode(errors="replace").partition("\n")
    try:
        protocol, agent, until, *passed_on = heading.split()
        if protocol != str(PROTOCOL):
            return {}
        deadline = float(until)
        hooks = None if agent == OBSERVER else profile_of(agent).hooks
        if agent == OBSERVER:
            question: Question | None = _QUESTION.validate_python(json.loads(said))
        else:
            question = hooks.question(json.loads(said)) if hooks else None
    except MALFORMED as error:
        raise _Unreadable(type(error).__name__) from None
    if not question:
        return {}
    answer = await decide(agent, question, deadline)
    if not hooks:
        return asdict(answer) if answer else {}
    if answer:
        return hooks.reply(question, answer)
    with anyio.move_on_after(deadline - time.time()):
        for address in [] if passed_on else others(question):
            if reply := await _pass_on(f"{heading} passed-on\n{said}", address):
                return reply
    return {}


async def _pass_on(question: str, address: Path) -> dict[str, object]:
    with suppress(OSError, anyio.BrokenResourceError, ValueError), short_path(address) as path:
        async with await anyio.connect_unix(path) as other:
            await other.send(question.encode())
            await other.send_eof()
            return dict(json.loads(await _received(other) or b""))
    return {}
