"""A rollout's model calls. Newer versions write each twice, and all repeat the running total."""

from typing import Any

from critiqor.importer import TokenUsage
from critiqor.reading.usage import token_usage
from critiqor_adapters.values import count, keyword, label, mapping, token_count

_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")


class Meter:
    def __init__(self) -> None:
        self.latest_prompt: int | None = None
        self._model: str | None = None
        self._tier: str | None = None
        self._window: int | None = None
        self._total: dict[str, int] = {}
        self._is_recorded = False

    def note_settings(self, settings: dict[str, Any]) -> None:
        self._model = label(settings.get("model")) or self._model
        self._window = count(settings.get("model_context_window")) or self._window
        if "service_tier" in settings or "model_provider_id" in settings:
            self._tier = keyword(settings.get("service_tier"))

    def record(self, record: dict[str, Any], common: dict[str, Any]) -> TokenUsage | None:
        self._is_recorded = True
        return self._usage(_counts(record["usage"]), label(record.get("model")), common)

    def token_count(self, event: dict[str, Any], common: dict[str, Any]) -> TokenUsage | None:
        info = mapping(event.get("info"))
        self.note_settings(info)
        before, total = self._total, _counts(info.get("total_token_usage"))
        if not info or (total and total == before):
            return None
        self._total = total
        was_recorded, self._is_recorded = self._is_recorded, False
        growth = {name: max(0, number - before.get(name, 0)) for name, number in total.items()}
        return (
            None if was_recorded else self._usage(_counts(info.get("last_token_usage")) or growth, "", common)
        )

    def _usage(self, counts: dict[str, int], model: str, common: dict[str, Any]) -> TokenUsage | None:
        if not any(counts.values()):
            return None
        self.latest_prompt = counts.get("input_tokens")
        written = counts.get("cache_write_input_tokens") or None
        given = {**counts, "cache_write_tokens": written, "service_tier": self._tier or None}
        return token_usage(given, model=model or self._model, context_window=self._window, **common)


def _counts(usage: Any) -> dict[str, int]:
    return {name: number for name in _COUNTS if (number := token_count(mapping(usage), name)) is not None}
