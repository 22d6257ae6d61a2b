"""Lists the public surface, one promise a line. Run as a module, it adds new ones to the pin."""

import importlib
import inspect
import re
from enum import Enum
from pathlib import Path
from types import SimpleNamespace

import click
from pydantic import BaseModel

from critiqor.events import Event
from critiqor.index.http import openapi
from critiqor.plugins import detector_fields, installed_detectors
from critiqor.runs.store import RunStore
from critiqor.server.app import create_app
from critiqor.settings import Settings
from scripts.command_docs import commands

PIN = Path(__file__).with_name("surface.txt")
MODULES = [
    "critiqor",
    "critiqor.critic",
    "critiqor.critic.evaluator",
    "critiqor.detector",
    "critiqor.importer",
    "critiqor.testing",
]

# Users are handed these and never construct them.
MADE_BY_US = {
    "AnalyticsEngine",
    "DashboardDataLayer",
    "EventStream",
    "IngestionAPI",
    "LeaderboardService",
    "Log",
    "PublicAPILayer",
    "ReliabilityIndexStore",
}
MANUAL = "".join(page.read_text(encoding="utf-8") for page in (PIN.parents[2] / "docs").glob("*.md"))
DOCUMENTED = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", MANUAL, re.DOTALL))))


def parameters(name, function):
    """A line for each, with its place: adding a parameter adds a line, and moving one changes a line."""
    yield f"{name}()"
    given = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    for place, parameter in enumerate(given):
        kind = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        position = "" if kind or parameter.kind == parameter.KEYWORD_ONLY else f"{place}: "
        optional = "" if parameter.default is parameter.empty else "=…"
        yield f"{name}({position}{kind}{parameter.name}{optional})"


def class_members(name, kind):
    if issubclass(kind, Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in kind)
        return
    if issubclass(kind, Event):
        yield from (f"{name}.{field}" for field in inspect.get_annotations(kind))
        yield from (f"{name}.{a}" for a, member in vars(kind).items() if isinstance(member, property))
        return
    if issubclass(kind, BaseModel):
        yield from (f"{name}.{field}" for field in inspect.get_annotations(kind))
    elif name.rpartition(".")[2] not in MADE_BY_US and inspect.isfunction(kind.__init__):
        yield from parameters(name, kind.__init__)
    for base in (base for base in kind.__mro__ if base.__module__.startswith("critiqor")):
        for attribute in (a for a in vars(base) if a in DOCUMENTED and not a.startswith("_")):
            member = getattr(kind, attribute, None)
            if inspect.isfunction(member) or inspect.ismethod(member):
                yield from parameters(f"{name}.{attribute}", member)
            else:
                yield f"{name}.{attribute}"


def exports():
    for module in map(importlib.import_module, MODULES):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)


def python_names():
    first_paths = {}
    for path, member in exports():
        if (first := first_paths.setdefault(id(member), path)) != path:
            yield f"{path} is {first}"
            continue
        yield path
        if inspect.isclass(member):
            yield from class_members(path, member)
        elif inspect.isfunction(member):
            yield from parameters(path, member)


def flags():
    for context in commands():
        yield context.command_path
        for option in (param for param in context.command.params if isinstance(param, click.Option)):
            yield from (f"{context.command_path} {flag}" for flag in (*option.opts, *option.secondary_opts))


def routes():
    for route in create_app(SimpleNamespace(store=RunStore(Path("runs")))).routes:
        yield from (
            f"dashboard {verb} {route.path}" for verb in getattr(route, "methods", {"GET"}) - {"HEAD"}
        )
    for path, verbs in openapi.document(1)["paths"].items():
        for verb, operation in verbs.items():
            yield f"index {verb.upper()} {path}"
            yield from (f"index {verb.upper()} {path} {p['name']}" for p in operation.get("parameters", []))


def settings():
    schema = Settings.model_json_schema()
    for section, model in schema["$defs"].items():
        yield from (f"setting {section}.{key}" for key in model["properties"])
    for plugin in (plugin for plugin in installed_detectors() if plugin.package == "critiqor"):
        yield f"detector {plugin.name}"
        yield from (f"detector {plugin.name}.{key}" for key in detector_fields(plugin.target))


def surface():
    return {*python_names(), *flags(), *routes(), *settings()}


def pinned():
    return set(PIN.read_text(encoding="utf-8").splitlines()) if PIN.exists() else set()


if __name__ == "__main__":
    PIN.write_text("".join(f"{line}\n" for line in sorted(pinned() | surface())), encoding="utf-8")
