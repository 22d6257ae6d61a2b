"""Reading and editing `critiqor.toml`."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from critiqor import places
from critiqor.errors import CritiqorError
from critiqor.files import read_text, write_atomically
from critiqor.settings import Settings, Silence
from critiqor.wording import did_you_mean

SIZE_LIMIT = 2**20
_EMPTY_RULE = re.compile(r"""^[ \t]*\[\[[ "']*silence[ "']*]].*\n(?=(?:\s|#.*+)*(?:\[|\Z))""", re.MULTILINE)


def load_settings(path: Path | None = None) -> Settings:
    """The settings in `path`; without one, those in the usual place or the defaults."""
    if path is None:
        path = places.settings_file()
        if not path.is_file():
            return Settings()
    try:
        settings = Settings.model_validate(tomllib.loads(read_text(path, SIZE_LIMIT)))
    except ValidationError as error:
        raise _mistakes(path, [_explain(problem) for problem in error.errors()]) from error
    except (ValueError, RecursionError) as error:  # a number of 5,000 digits is no TOMLDecodeError
        raise CritiqorError(f"{path} is not valid TOML: {error}. Correct it and try again.") from error
    if mistakes := list(_detector_mistakes(settings)):
        raise _mistakes(path, mistakes)
    return settings.read_from(path)


def add_silence(path: Path, rule: Silence) -> None:
    """Appends a rule, keeping the user's comments and layout."""
    import tomlkit

    path = path.resolve()
    if path.exists() and rule in load_settings(path).silence:
        return
    document = tomlkit.parse(read_text(path, SIZE_LIMIT).rstrip("\n") + "\n" if path.exists() else "")
    rules = document.setdefault("silence", tomlkit.aot())
    entry = tomlkit.table() if isinstance(rules, tomlkit.items.AoT) else tomlkit.inline_table()
    for key, value in rule.model_dump(exclude_defaults=True).items():
        # JSON's escapes are valid TOML 1.0; tomlkit's own are not all.
        entry[key] = tomlkit.value(json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f"))
    rules.append(entry)
    write_atomically(path, tomlkit.dumps(document))


def remove_silences(path: Path, unwanted: Callable[[Silence], bool]) -> None:
    """Keeps the user's other rules, comments and layout."""
    import tomlkit

    rules = load_settings(path).silence if path.exists() else []
    if positions := [position for position, rule in enumerate(rules) if unwanted(rule)]:
        document: Any = tomlkit.parse(read_text(path, SIZE_LIMIT))
        entries = document["silence"]
        for position in reversed(positions):
            if isinstance(entries, tomlkit.items.AoT):
                entries[position].clear()  # deleting the table would take the comments after it too
            else:
                del entries[position]
        if not entries:
            del document["silence"]
        write_atomically(path, _EMPTY_RULE.sub("", tomlkit.dumps(document)))


def _mistakes(path: Path, mistakes: list[str]) -> CritiqorError:
    return CritiqorError(f"{path} needs correcting:\n" + "\n".join(f"  {mistake}" for mistake in mistakes))


def _explain(problem: Mapping[str, Any]) -> str:
    *sections, key = problem["loc"]
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"{place}: {problem['msg'].removeprefix('Value error, ')}."
    model: type[BaseModel] = Settings
    for section in sections:
        if field := model.model_fields.get(section) if model is Settings else None:
            model = (get_args(field.annotation) or (field.annotation,))[-1]
    return f"unknown key {place}. {did_you_mean(key, model.model_fields)}"


def _detector_mistakes(settings: Settings) -> Iterator[str]:
    silenced = [rule.detector for rule in settings.silence if rule.detector]
    if not (settings.detectors or silenced):
        return
    from critiqor.plugins import detector_fields, installed_detectors  # slow, and most files name none

    plugins = {plugin.name: plugin for plugin in installed_detectors()}
    for name in (*settings.detectors, *silenced):
        if name not in plugins:
            yield f"unknown detector {name}. {did_you_mean(name, plugins)}"
    for name, values in settings.detectors.items():
        if name in plugins and (detector := plugins[name].target):
            yield from _field_mistakes(name, values, {"enabled": bool, **detector_fields(detector)})


def _field_mistakes(detector: str, values: Mapping[str, Any], fields: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if key not in fields:
            yield f"unknown key detectors.{detector}.{key}. {did_you_mean(key, fields)}"
            continue
        try:
            TypeAdapter(fields[key]).validate_python(value, strict=fields[key] in (bool, int, float))
        except ValidationError as error:
            yield f"detectors.{detector}.{key}: {error.errors()[0]['msg']}."
