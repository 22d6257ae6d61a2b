"""Requests to an OpenAI-compatible server."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from critiqor.critic.reply import ModelError, Reply
from critiqor.errors import CritiqorError
from critiqor.masking import mask
from critiqor.reading.numbers import integer
from critiqor.reading.usage import token_usage
from critiqor.retry_after import retry_after
from critiqor.wording import did_you_mean, excerpt

Messages = Sequence[dict[str, str]]
Schema = dict[str, Any]

_NAMES_THE_FORMAT = re.compile(r"response_format|json_schema|grammar")


class Provider(NamedTuple):
    base_url: str
    needs_key: bool


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", needs_key=True),
    "openrouter": Provider("https://openrouter.ai/api/v1", needs_key=True),
    "ollama": Provider("http://127.0.0.1:11434/v1", needs_key=False),
    "llamacpp": Provider("http://127.0.0.1:8080/v1", needs_key=False),
}


class Endpoint:
    def __init__(self, name: str, base_url: str | None, api_key: str | None, timeout: float) -> None:
        self.provider, _, self.model = name.partition("/")
        if not (self.provider and self.model):
            raise CritiqorError(f"Name the model as provider/model, such as openai/gpt-4o, not {name!r}.")
        # Each provider has its own variables, so that one provider's key never goes to another.
        self._prefix = self.provider.upper().replace("-", "_").replace(".", "_")
        known = PROVIDERS.get(self.provider)
        given_url = base_url or os.environ.get(f"{self._prefix}_BASE_URL")
        self._url = (given_url or (known.base_url if known else "")).strip()
        if not self._url:
            raise CritiqorError(
                f"The provider {self.provider} has no known address: give a base URL, or set "
                f"{self._prefix}_BASE_URL. {did_you_mean(self.provider, PROVIDERS)}"
            )
        if not _is_address(self._url):
            raise CritiqorError(f"The base URL of {name} must be an address like http://127.0.0.1:8080/v1.")
        self._key = (api_key or os.environ.get(f"{self._prefix}_API_KEY", "")).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise CritiqorError(f"The key for {name} holds characters that no key has. Copy it again.")
        self._key_missing = bool(known and known.needs_key and not given_url and not self._key)
        self._host = urlsplit(self._url).netloc.rpartition("@")[2]
        self._timeout = timeout
        self._client: Any = None
        self._takes_schemas = True
        self._lock = threading.Lock()

    def connect(self) -> Any:
        """Makes the client. It sends nothing, and says at once what the set-up lacks."""
        if self._key_missing:
            raise CritiqorError(
                f"{self.provider}/{self.model} needs a key. Set {self._prefix}_API_KEY, or name a local "
                "model such as ollama/llama3.2."
            )
        try:
            import openai
        except ImportError:
            raise CritiqorError(
                'Calling a model needs the openai package. Run `pip install ".[critic]"` in the checkout.'
            ) from None
        with self._lock:
            if self._client is None:
                # Text for a model on this machine must not go out through a proxy.
                local = urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1")
                self._client = openai.OpenAI(
                    base_url=self._url,
                    api_key=self._key or "none",
                    timeout=self._timeout,
                    max_retries=0,
                    http_client=openai.DefaultHttpxClient(trust_env=False) if local else None,
                )
                if self.provider != "openai":  # the client took these from OPENAI_ variables
                    self._client.organization = self._client.project = None
        return self._client

    def chat(self, messages: Messages, options: dict[str, Any], schema: Schema | None = None) -> Reply:
        """A `schema` is asked for as structured output, until the server has shown that it refuses one."""
        if schema is None or not self._takes_schemas or "response_format" in options:
            return self._chat(messages, options)
        form = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
        try:
            return self._chat(messages, {**options, "response_format": form})
        except ModelError as error:
            if not (error.status in (400, 422, 501) or _NAMES_THE_FORMAT.search(str(error))):
                raise
        reply = self._chat(messages, options)
        self._takes_schemas = False  # only now is it clear that the schema was the trouble
        return reply

    def _chat(self, messages: Messages, options: dict[str, Any]) -> Reply:
        options = {name: value for name, value in options.items() if value is not None}
        sendable = [{**message, "content": _whole(message["content"])} for message in messages]
        with self._explained():
            answer = self.connect().chat.completions.create(
                model=self.model, messages=sendable, extra_body=options
            )
            # A gateway that has already sent its 200 reports a failure in the body.
            if error := getattr(answer, "error", None):
                raise self._failure(error)
            choice = answer.choices[0]
            reply = _reply(choice, answer.usage)
            if choice.finish_reason == "error":
                raise self._failure(getattr(choice, "error", None), paid=reply)
            refusal = getattr(choice.message, "refusal", None) or _blocks(choice.message.content, "refusal")
            if refusal or choice.finish_reason == "content_filter":
                reason = self._quoted(refusal or "its content filter stopped the reply")
                raise ModelError(f"{self.model} refused{reason}. Try another model.", paid=reply)
            return reply

    def moderate(self, text: str) -> Reply:
        """The moderation endpoint's conclusion, worded as a safety classifier would word it."""
        with self._explained():
            result = self.connect().moderations.create(model=self.model, input=_whole(text)).results[0]
            if not isinstance(result.flagged, bool):
                raise TypeError("flagged is missing")
            categories = result.categories.to_dict() if result.categories else {}
            found = ", ".join(name for name, flagged in categories.items() if flagged)
            return Reply(f"unsafe\n{found}" if result.flagged else "safe")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import openai

        try:
            yield
        except openai.APITimeoutError:
            raise TimeoutError from None
        except openai.APIConnectionError:
            advice = "Check that the server is running and the base URL is right."
            raise ModelError(f"{self._host} cannot be reached. {advice}", transient=True) from None
        except openai.APIStatusError as error:
            raise self._failure(error.body, error.status_code, retry_after(error.response.headers)) from None
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            advice = "Check the base URL, which usually ends in /v1."
            raise ModelError(
                f"{self._host} did not answer as an OpenAI-compatible server. {advice}"
            ) from None

    def _failure(
        self, error: object, status: int | None = None, wait: float | None = None, paid: Reply | None = None
    ) -> ModelError:
        fields = error if isinstance(error, dict) else {"message": error}
        status = status or integer(fields.get("code"))
        advice = {401: f"Check {self._prefix}_API_KEY.", 404: "Check the model's name and the base URL."}
        said = f"{self._host} answered {status or 'with an error'}{self._quoted(fields.get('message'))}."
        may_pass = status is None or status in (408, 409, 429) or status >= 500
        return ModelError(
            f"{said} {advice.get(status or 0, '')}".rstrip(),
            status=status,
            transient=may_pass and fields.get("code") != "insufficient_quota",
            wait=wait,
            paid=paid,
        )

    def _quoted(self, words: object) -> str:
        said = str(words or "")
        said = excerpt(mask(said.replace(self._key, "…") if self._key else said)[0], 200).rstrip(".")
        return said and f": {said}"


def _reply(choice: Any, usage: object) -> Reply:
    content = getattr(choice.message, "content", None) or ""
    if not isinstance(content, str | list):
        raise TypeError("content is not text")
    text = content if isinstance(content, str) else _blocks(content, "text")
    counted = token_usage(usage)
    return Reply(
        text,
        input_tokens=counted.prompt_tokens if counted else None,
        output_tokens=counted.output if counted else None,
        cached_tokens=counted.cache_read if counted else None,
        cost=counted.cost if counted else None,
        cut_off=choice.finish_reason == "length",
    )


def _blocks(content: object, kind: str) -> str:
    """What the blocks of one kind say. Reasoning comes in blocks of another."""
    blocks = content if isinstance(content, list) else []
    return "".join(block[kind] for block in blocks if block.get("type") == kind)


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
            and url.isprintable()
        )
    except ValueError:
        return False


def _whole(text: str) -> str:
    """Without the lone surrogates that a request cannot carry."""
    return text.encode("utf-8", "replace").decode()
