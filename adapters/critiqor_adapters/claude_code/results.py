"""The `result` line that ends a turn in `stream-json`, and is all that `--output-format json` prints."""

from collections.abc import Iterable
from typing import Any

from critiqor.importer import TokenUsage
from critiqor.reading.usage import token_usage
from critiqor_adapters.content import text_of
from critiqor_adapters.values import amount, label, mapping

_KINDS = ("input", "output", "cache_read", "cache_write")
_STATED_KINDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def ending_of(line: dict[str, Any]) -> dict[str, str]:
    subtype, cause = label(line.get("subtype")), label(line.get("terminal_reason"))
    if subtype.startswith("error_max"):
        return {
            "outcome": "aborted",
            "reason": f"limit of {subtype.removeprefix('error_').replace('_', ' ')}",
        }
    if cause.startswith("aborted"):
        return {"outcome": "aborted", "reason": "interrupted"}
    if cause == "hook_stopped":
        return {"outcome": "aborted", "reason": "stopped by a hook"}
    if line.get("is_error") or subtype.startswith("error"):
        return {"outcome": "error", "reason": text_of(line.get("result") or line.get("errors") or subtype)}
    return {"outcome": "ok"}


class Totals:
    """A stream's replies understate their output and omit some calls. The result states the true totals."""

    def __init__(self) -> None:
        self._model: str | None = None
        self._shown = [0] * len(_KINDS)
        self._stated = [0.0] * (len(_KINDS) + 1)
        """Tokens of each kind, and then dollars."""
        self._latest = self._stated
        self._paid = 0.0

    def show(self, usage: TokenUsage) -> None:
        self._shown = _sums([self._shown, _counts(usage)])
        self._model = self._model or usage.model

    def remainder(self, line: dict[str, Any], common: dict[str, Any]) -> TokenUsage | None:
        self._stated = _sums([self._stated, self._added_by(line)])
        *tokens, dollars = self._stated
        missing = [max(0, int(stated) - shown) for stated, shown in zip(tokens, self._shown, strict=True)]
        if not (any(missing) or dollars):
            return None
        model = self._model or next(iter(mapping(line.get("modelUsage"))), None)
        cost: dict[str, Any] = (
            {"cost_so_far": dollars} if self._model else {"cost": dollars - self._paid or None}
        )
        self._paid = dollars
        fields: dict[str, Any] = common | cost | dict(zip(_KINDS, missing, strict=True))
        self._shown = _sums([self._shown, missing])
        return TokenUsage(model=model, summed=True, **fields)

    def _added_by(self, line: dict[str, Any]) -> list[float]:
        """`modelUsage` and `total_cost_usd` count from the session's start, even one before this stream."""
        if added := mapping(line.get("model_usage_since_last_result")):
            return _of_models(added)
        whole = [*_of_models(mapping(line.get("modelUsage")))[:-1], amount(line.get("total_cost_usd")) or 0]
        added_since = [now - before for now, before in zip(whole, self._latest, strict=True)]
        self._latest = whole
        *tokens, dollars = whole if min(added_since) < 0 else added_since
        of_turn = token_usage(line.get("usage"))
        return [*(_counts(of_turn) if of_turn and not any(tokens) else tokens), dollars]


def _of_models(models: dict[str, Any]) -> list[float]:
    rows = [mapping(usage) for usage in models.values()]
    return [sum(amount(row.get(name)) or 0 for row in rows) for name in (*_STATED_KINDS, "costUSD")]


def _counts(usage: TokenUsage) -> list[int]:
    return [getattr(usage, kind) or 0 for kind in _KINDS]


def _sums(rows: Iterable[list[Any]]) -> list[Any]:
    return [sum(column) for column in zip(*rows, strict=True)]
