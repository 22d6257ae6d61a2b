"""A span's ids, times and attributes, as each exporter spells them."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from critiqor.lazy_regex import regex
from critiqor_adapters.values import amount, decoded, first, label, mapping, objects, seconds

_ISO_DURATION = regex(r"PT(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d{1,12})?)S)?")
_HEX = regex(r"(?:0x)?([0-9a-fA-F]{8,32})")
_NAMESPACES = ("llm", "gen_ai", "tool", "input", "output", "openinference", "session")


def identifier(value: Any) -> str:
    """In hexadecimal, as tracing tools show it. Protobuf's JSON has it in base64."""
    text = f"{value:016x}" if type(value) is int else label(value)
    if match := _HEX.fullmatch(text):
        return match[1].lower() if match[1].strip("0") else ""
    if len(text) in (12, 24) and text.endswith("="):
        with suppress(ValueError):
            return base64.b64decode(text, validate=True).hex()
    return text


def moment_in(fields: dict[str, Any], *names: str) -> float | None:
    nanoseconds = first(fields, *(name for name in names if name.lower().endswith("nano")))
    if nanoseconds is not None:
        with suppress(TypeError, ValueError, OverflowError):
            return amount(float(nanoseconds) / 1e9)
    moment = first(fields, *names)
    if isinstance(moment, list) and len(moment) == 2:  # JavaScript's seconds and nanoseconds
        return amount((amount(moment[0]) or 0) + (amount(moment[1]) or 0) / 1e9)
    return seconds(moment)


def length_in_seconds(duration: Any) -> float:
    if match := _ISO_DURATION.fullmatch(label(duration)):
        return sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600, 60, 1), strict=True))
    return (amount(duration) or 0) / 1e6  # Jaeger counts microseconds


def flat_attributes(listed: Any) -> dict[str, Any]:
    if isinstance(listed, list):
        return {label(pair.get("key")): unwrapped(pair.get("value")) for pair in objects(listed)}
    flat: dict[str, Any] = {}
    for name, value in mapping(decoded(listed)).items():
        # Some exports nest the parts of a name.
        if isinstance(value, dict) and name in _NAMESPACES:
            flat |= dict(_flattened(name, value))
        else:
            flat[str(name)] = value
    return flat


def _flattened(prefix: str, value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield prefix, value
    for name, inner in value.items():
        if isinstance(inner, dict):
            yield from _flattened(f"{prefix}.{name}", inner)
        else:
            yield f"{prefix}.{name}", inner


def unwrapped(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or len(value) > 1:
        return value
    for kind, inner in value.items():
        if kind in ("arrayValue", "array_value"):
            return [unwrapped(item) for item in mapping(inner).get("values") or []]
        if kind in ("kvlistValue", "kvlist_value"):
            return flat_attributes(mapping(inner).get("values") or [])
        if kind in ("intValue", "int_value") and isinstance(inner, str) and inner.lstrip("-").isdecimal():
            return int(inner[:20])
        return inner if kind.lower().endswith("value") else value
    return None
