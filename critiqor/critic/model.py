"""One way to call any model: with a deadline, retries, a price and a record in the run."""

import inspect
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from time import sleep
from typing import Any

from critiqor.analysis.prices import PriceList
from critiqor.critic.endpoint import Endpoint, Messages, Schema
from critiqor.critic.evidence import CRITIC, record
from critiqor.critic.reply import ModelError, Reply
from critiqor.critic.spend import charge
from critiqor.critic.threads import within
from critiqor.errors import CritiqorError
from critiqor.events import ErrorEvent, RetryEvent, TokenUsage
from critiqor.masking import mask
from critiqor.plugins import describe_failure
from critiqor.sdk.config import PathLike, settings_in
from critiqor.sdk.responses import response_text

FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
CHARACTERS_PER_TOKEN = 4


class Model:
    """`source` is a name such as `openai/gpt-4o`, or a callable, sync or async.

    A callable gets the prompt as text, or the list of chat messages if its first parameter is `messages`.
    `options` go into each request, such as `{"temperature": 0}`. `config` is a file with its prices.
    """

    def __init__(
        self,
        source: str | Callable[..., Any],
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float = 60.0,
        retries: int = 2,
        options: Mapping[str, Any] | None = None,
        config: PathLike | None = None,
    ) -> None:
        if not (timeout > 0 and retries >= 0):
            raise CritiqorError("A model needs a timeout above 0, and retries of 0 or more.")
        if isinstance(source, str):
            self.name = source
            self._source: Endpoint | Callable[..., Any] = Endpoint(source, base_url, api_key, timeout)
        elif callable(source):
            self.name = getattr(source, "__name__", type(source).__name__)
            self._source = source
        else:
            raise CritiqorError(f"A model is a name such as openai/gpt-4o or a callable, not {source!r}.")
        self._timeout, self._retries = timeout, retries
        self._options = dict(options or {})
        self._prices = PriceList(settings_in(config).prices)

    def __call__(self, prompt: str) -> str:
        """Answers as a plain agent would."""
        return self.complete([{"role": "user", "content": prompt}]).text

    def complete(self, messages: Messages, *, role: str | None = None, schema: Schema | None = None) -> Reply:
        """Raises ModelError when no reply came. A `role` keeps the call apart from the agent's own.

        A server that can is asked to keep its reply to the JSON `schema`. The reply still needs checking.
        """
        source = self._source
        size = sum(len(message["content"]) for message in messages)
        if isinstance(source, Endpoint):
            return self._request(lambda: source.chat(messages, self._options, schema), role, size)
        prompt = list(messages) if _takes_messages(source) else _as_prompt(messages)
        return self._request(lambda: source(prompt), role, size)

    def moderate(self, text: str) -> Reply:
        """Asks the moderation endpoint if the model's name says `moderation`, and otherwise by chat."""
        source = self._source
        if isinstance(source, Endpoint) and "moderation" in source.model:
            return self._request(lambda: source.moderate(text), "moderator", len(text))
        return self.complete([{"role": "user", "content": text}], role="moderator")

    def check(self) -> None:
        """Raises if the set-up lacks a key or a package. It sends nothing."""
        if isinstance(self._source, Endpoint):
            self._source.connect()

    def _request(self, send: Callable[[], Any], role: str | None, size: int) -> Reply:
        self.check()
        place: dict[str, Any] = {"session": CRITIC, "agent": role} if role else {}
        attempt = 0
        while True:
            started = time.perf_counter()
            try:
                reply = self._once(send)
            except ModelError as error:
                if error.paid:
                    self._account(error.paid, size, time.perf_counter() - started, place)
                attempt += 1
                wait = error.wait
                if wait is None:
                    wait = min(LONGEST_WAIT, FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.5, 1))
                if not error.transient or attempt > self._retries or wait > LONGEST_WAIT:
                    failure: dict[str, Any] = {"message": str(error), "status_code": error.status}
                    record(ErrorEvent(origin="provider", model=self.name, **failure, **place))
                    raise
                record(RetryEvent(attempt=attempt, reason=str(error), model=self.name, **place))
                sleep(wait)
            else:
                self._account(reply, size, time.perf_counter() - started, place)
                return reply

    def _once(self, send: Callable[[], Any]) -> Reply:
        try:
            answer = within(self._timeout, send)
        except ModelError:
            raise
        except TimeoutError:
            message = f"{self.name} timed out after {self._timeout:g} seconds. Raise its timeout."
            raise ModelError(message, transient=True) from None
        except Exception as error:
            message = f"{self.name} raised {mask(describe_failure(error))[0]}"
            raise ModelError(message, transient=True) from error
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        return replace(reply, text=response_text(reply.text))

    def _account(self, reply: Reply, size: int, seconds: float, place: dict[str, Any]) -> None:
        endpoint = self._source if isinstance(self._source, Endpoint) else None
        counted = reply.input_tokens is not None
        usage = TokenUsage(
            time=time.time(),
            # Without its counts a named model would be priced at $0, so it goes unnamed.
            model=(endpoint.model if endpoint else self.name) if counted else None,
            provider=endpoint.provider if endpoint else None,
            input=max(0, (reply.input_tokens or 0) - (reply.cached_tokens or 0)),
            output=reply.output_tokens or 0,
            cache_read=reply.cached_tokens,
            cost=reply.cost,
            duration_ms=seconds * 1000,
            trigger=CRITIC if place else None,
            **place,
        )
        record(usage)
        price = self._prices.charge(usage)
        tokens = usage.total_tokens if counted else (size + len(reply.text)) // CHARACTERS_PER_TOKEN
        charge(tokens, price.total if price else reply.cost, seconds)


ModelLike = Model | str | Callable[..., Any]


def as_model(model: ModelLike) -> Model:
    return model if isinstance(model, Model) else Model(model)


def _takes_messages(function: Callable[..., Any]) -> bool:
    try:
        return next(iter(inspect.signature(function).parameters), None) == "messages"
    except ValueError:
        return False


def _as_prompt(messages: Messages) -> str:
    return "\n\n".join(
        f"Your earlier reply:\n{message['content']}" if message["role"] == "assistant" else message["content"]
        for message in messages
    )
