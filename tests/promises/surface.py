"""Lists the public surface, one promise a line. Run as a module, it adds new ones to the pin.

A line reads as the code that it lets a user write:

    critiqor.certify_run(result)                 the shortest call
    critiqor.certify_run(1: percentile=None)     an optional parameter, and its place if it has one
    critiqor.certify_run().markdown_badge        a member of what the call returns
"""

import dis
import importlib
import inspect
from enum import Enum
from pathlib import Path
from types import SimpleNamespace
from typing import get_args, get_type_hints

import click
from pydantic import BaseModel

from critiqor.diagnosis import Diagnosis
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
    "critiqor.agent",
    "critiqor.critic",
    "critiqor.critic.evaluator",
    "critiqor.detector",
    "critiqor.importer",
    "critiqor.sdk.adapter",
    "critiqor.testing",
]

# Users are handed these and never construct them, so their constructors are not promised.
MADE_BY_US = """
    AnalyticsEngine BenchmarkResult DashboardDataLayer EventStream IngestionAPI LeaderboardService Log
    LoopResult ModelError PublicAPILayer ReliabilityIndexStore Reporter Run Step TenantRecord Verdict
    Action Arguments Check Claim Context Deed MemoryUse Setback SkillRead Skills Stop Turn
"""

# A member is public unless its name starts with an underscore. These classes also serve our other modules,
# so of theirs only the listed members are.
PARTLY_PUBLIC = {
    "AnalyticsEngine": "",
    "Context": "compaction culprit pause previous_call shortened_at window",
    "BenchmarkSpec": "benchmark_id category difficulty_factors to_dict version weights",
    "EventStream": "read",
    "IngestionAPI": "ingest_batch ingest_run set_visibility",
    "Insight": "score task text",
    "Log": "changed_since convert first_line growing head lines path records sample",
    "Model": "__call__ name",
    "ModelError": "status",
    "Record": "caught_up ref value",
    "ReliabilityIndexStore": "get_run list_runs tenants",
    "Setback": "decides happened is_told step trouble",
    "Skills": "asked current known loaded name offered was_loaded_by",
    "Turn": "asked awaited_calls bending check_claims checks claims deeds edits end error failures "
    "follows_work key last_words plan reply request said said_before setbacks steps stop",
    "Workspace": "loss lost_in made",
}
INTERNAL_MEMBERS = {"Case": {"conversation_sha256"}, "Failure": {"is_scratch"}, "Recent": {"reserve"}}
PROTOCOLS = {"__aenter__", "__bool__", "__call__", "__enter__", "__iter__", "__len__"}


def exports():
    for module in map(importlib.import_module, MODULES):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)


def python_names():
    first_paths = {}
    for path, exported in exports():
        if (first := first_paths.setdefault(id(exported), path)) != path:
            yield f"{path} is {first}"
        elif inspect.isclass(exported):
            yield path
            yield from constructor(path, exported)
            yield from members(path, exported)
        elif inspect.isfunction(exported):
            yield from calls(path, exported)
        else:
            yield path


def constructor(path, kind):
    # An event's constructor takes its fields by name, and an enum's takes its values.
    promised = kind.__name__ not in MADE_BY_US.split() and not issubclass(kind, Event | Enum)
    if promised and inspect.isfunction(kind.__init__):
        yield from parameters(path, kind)


def calls(path, function):
    yield from parameters(path, function)
    if inspect.iscoroutinefunction(function):
        yield f"{path} is async"
    yield from handed(f"{path}()", hints(function).get("return"))


def parameters(path, function):
    """Adding an optional parameter adds a line. Any other change to a signature changes or removes one."""
    required = []
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(given):
        name = "_" if p.kind is p.POSITIONAL_ONLY else p.name
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"{path}({f'{place}: *' if p.kind is p.VAR_POSITIONAL else '**'})"
        elif p.default is p.empty:
            required.append(f"{name}=" if p.kind is p.KEYWORD_ONLY else name)
        else:
            is_simple = isinstance(p.default, str | int | float | None) and len(repr(p.default)) < 50
            default = repr(p.default) if is_simple else "…"
            yield f"{path}({'' if p.kind is p.KEYWORD_ONLY else f'{place}: '}{name}={default})"
    yield f"{path}({', '.join(required)})"


def members(path, kind):
    if issubclass(kind, Enum):
        yield from (f"{path}.{member.name} = {member.value}" for member in kind)
        return
    for name in member_names(kind):
        member = getattr(kind, name, None)
        if inspect.isfunction(member) or inspect.ismethod(member):
            yield from calls(f"{path}.{name}", member)
        else:
            yield f"{path}.{name}"
            annotation = hints(member.fget).get("return") if isinstance(member, property) else None
            yield from handed(f"{path}.{name}", annotation or hints(kind).get(name))


def member_names(kind):
    """Methods, properties, fields, and the attributes that the constructor sets."""
    names = set()
    for base in filter(is_ours, kind.__mro__):
        if base is not kind and is_exported(base):
            break
        names |= {*vars(base), *inspect.get_annotations(base)}
        if inspect.isfunction(init := vars(base).get("__init__")):
            names |= {step.argval for step in dis.get_instructions(init) if step.opname == "STORE_ATTR"}
    if kind.__name__ in PARTLY_PUBLIC:
        return names & set(PARTLY_PUBLIC[kind.__name__].split())
    machinery = set(dir(BaseModel)) if issubclass(kind, BaseModel) else set()
    names -= INTERNAL_MEMBERS.get(kind.__name__, set())
    return {name for name in names - machinery if name in PROTOCOLS or not name.startswith("_")}


def handed(path, annotation):
    """The members of an object that has no public name. A diagnosis is pinned as a stored format."""
    for inner in get_args(annotation):
        yield from handed(path, inner)
    if is_ours(annotation) and not is_exported(annotation) and annotation is not Diagnosis:
        yield from members(path, annotation)


def hints(owner):
    # The one name that the SDK imports for type checkers alone
    return get_type_hints(owner, localns={"ModelLike": object}) if callable(owner) else {}


def is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("critiqor")


def is_exported(kind):
    return any(kind is exported for _, exported in exports())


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
