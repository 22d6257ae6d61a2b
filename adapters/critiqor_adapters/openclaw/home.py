"""Where OpenClaw keeps its state and its config, and what that config says of plugins."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from critiqor.errors import CritiqorError
from critiqor.files import read_text
from critiqor.lazy_regex import regex

DEEPEST_INCLUDE = 10
CONFIG_SIZE_LIMIT = 8 * 2**20

_PROFILE_NAME = regex(r"[A-Za-z0-9][\w-]{0,63}")


@dataclass(frozen=True)
class Home:
    state: Path
    config: Path

    @classmethod
    def locate(cls, env: Mapping[str, str], args: Sequence[str] = ()) -> Self:
        """`args` are OpenClaw's, where `--profile NAME` and `--dev` choose another profile."""
        user_home = Path(env.get("HOME") or Path.home())
        home = _path_in(env, "OPENCLAW_HOME", user_home) or user_home
        state = _path_in(env, "OPENCLAW_STATE_DIR", home)
        config = _path_in(env, "OPENCLAW_CONFIG_PATH", home)
        if name := _profile_name(args):
            inherited = _state_of(env.get("OPENCLAW_PROFILE") or "default", home)
            if state in (None, inherited):
                state = _state_of(name, home)
                config = None if config == inherited / "openclaw.json" else config
            return cls(state, config or state / "openclaw.json")
        state = state or _first_existing(home / ".openclaw", home / ".clawdbot")
        return cls(state, config or _first_existing(state / "openclaw.json", state / "clawdbot.json"))

    @property
    def spool(self) -> Path:
        """Where the installed plugin writes."""
        return self.state / "critiqor" / "spool"

    def plugin_settings(self) -> dict[str, Any]:
        """The config's `plugins` section, with its includes resolved."""
        if not self.config.exists():
            return {}
        section = _resolved({"$include": str(self.config)}, self.config, 0, only="plugins").get("plugins")
        return section if isinstance(section, dict) else {}


def _path_in(env: Mapping[str, str], name: str, home: Path) -> Path | None:
    if not (text := env.get(name, "").strip()):
        return None
    return home / text[2:] if text == "~" or text.startswith("~/") else Path(text).absolute()


def _first_existing(*paths: Path) -> Path:
    return next((path for path in paths if path.exists()), paths[0])


def _state_of(profile: str, home: Path) -> Path:
    return home / (".openclaw" if profile.lower() == "default" else f".openclaw-{profile}")


def _profile_name(args: Sequence[str]) -> str | None:
    for position, arg in enumerate(args):
        option, _, name = arg.partition("=")
        if arg == "--":
            break
        if arg == "--dev" and "gateway" not in args[:position]:  # the Gateway has a --dev of its own
            return "dev"
        if option == "--profile":
            name = name or "".join(args[position + 1 : position + 2])
            if not _PROFILE_NAME.fullmatch(name):
                raise CritiqorError(f"{name!r} is not a profile name. Use letters, digits, - and _.")
            return name
    return None


def _resolved(value: Any, origin: Path, depth: int, only: str | None = None) -> Any:
    if not isinstance(value, dict):
        return value
    own = {k: _resolved(v, origin, depth) for k, v in value.items() if k != "$include" and only in (None, k)}
    names = value.get("$include", [])
    merged: Any = {}
    for name in names if isinstance(names, list) else [names]:
        if depth > DEEPEST_INCLUDE:
            raise CritiqorError(f"{origin} is part of a circle of includes. `openclaw doctor` shows it.")
        path = origin.parent / str(name)
        included = _resolved(_parsed(path), path, depth + 1, only)
        merged = _merged(merged, included if isinstance(included, dict) or not only else {})
    return _merged(merged, own) if own else merged


def _merged(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merged(base.get(key), value) for key, value in over.items()}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def _parsed(path: Path) -> Any:
    text = read_text(path, CONFIG_SIZE_LIMIT)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        import pyjson5

    try:
        return pyjson5.decode(text, maxdepth=200)
    except pyjson5.Json5Exception as error:
        raise CritiqorError(
            f"OpenClaw's config {path} is not valid JSON5 ({error.message}). Correct it, or run "
            "`openclaw doctor`."
        ) from error
