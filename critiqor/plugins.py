"""Finding plugins by entry point. A broken one is reported and never raises."""

import dataclasses
import inspect
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.metadata import EntryPoint, entry_points
from types import FrameType
from typing import Any, Generic, TypeVar, get_args, get_type_hints

from stevedore import ExtensionManager

from critiqor.agent import AGENT_GROUP, Profile
from critiqor.detector import Detector, Subject
from critiqor.patience import Standstill, abandoning, can_interrupt, interrupting
from critiqor.wording import excerpt

DETECTOR_GROUP = "critiqor.detectors"
OUR_PACKAGE = "critiqor"
CHECKS_BEFORE_HUNG = 10

T = TypeVar("T")


@dataclass(frozen=True)
class Plugin(Generic[T]):
    name: str
    package: str
    target: T | None
    error: str | None = None

    @property
    def is_built_in(self) -> bool:
        return self.package == OUR_PACKAGE


class LoadingOverrun(BaseException):
    """It is no `Exception`, so the plugin will not swallow it."""

    def __str__(self) -> str:
        return f"its import stood still for {CHECKS_BEFORE_HUNG} seconds. Repair or uninstall its package"


def describe_failure(error: BaseException) -> str:
    return excerpt(f"{type(error).__name__}: {error}", 300)


def load_plugins(group: str, check: Callable[[Any], T], only: str | None = None) -> list[Plugin[T]]:
    """Every plugin of a group, by name. `check` returns the loaded object, or raises to reject it."""
    plugins: dict[str, Plugin[T]] = {}
    for plugin in _Loader(group, check, only).plugins:
        if holder := plugins.get(plugin.name):
            taken = f"{holder.package} already has a plugin named {plugin.name}; rename one of them"
            plugin = Plugin(f"{plugin.name} ({plugin.package})", plugin.package, None, taken)
        plugins[plugin.name] = plugin
    return sorted(plugins.values(), key=lambda plugin: plugin.name)


class _Loader(ExtensionManager):  # type: ignore[type-arg]
    def __init__(self, group: str, check: Callable[[Any], Any], only: str | None) -> None:
        self._check = check
        self._only = only
        self.plugins: list[Plugin[Any]] = []
        super().__init__(group)

    def list_entry_points(self) -> list[EntryPoint]:
        # Ours come first and so keep their names.
        group = _entry_points(tuple(sys.path)).select(group=self.namespace)
        found = [point for point in group if self._only in (None, point.name)]
        return sorted(found, key=lambda point: (_package(point) != OUR_PACKAGE, _package(point)))

    def _load_one_plugin(self, ep: EntryPoint, *args: Any, **kwargs: Any) -> Any:
        load = partial(self._checked, ep, *args, **kwargs)
        try:
            target = load() if _package(ep) == OUR_PACKAGE else _unless_it_hangs(ep.module, load)
        except (Exception, SystemExit, LoadingOverrun) as error:  # stevedore lets some of these through
            self.plugins.append(Plugin(ep.name, _package(ep), None, describe_failure(error)))
        else:
            self.plugins.append(Plugin(ep.name, _package(ep), target))

    def _checked(self, ep: EntryPoint, *args: Any, **kwargs: Any) -> Any:
        extension: Any = super()._load_one_plugin(ep, *args, **kwargs)
        return self._check(extension.plugin)


@lru_cache(1)
def _entry_points(path: tuple[str, ...]) -> Any:
    """One search serves every group. Stevedore's own cache, on the disk, goes stale."""
    return entry_points()


_hung_modules: set[str] = set()
"""One module often holds many plugins, and is waited for once."""


def _unless_it_hangs(module: str, load: Callable[[], T]) -> T:
    """A heavy import may take as long as it goes on loading modules."""
    standstill = Standstill(CHECKS_BEFORE_HUNG)

    def check(frame: FrameType | None) -> None:
        if standstill.lasts(len(sys.modules)):
            _hung_modules.add(module)
            logging.getLogger(__name__).warning("The plugin %s is left out: %s.", module, LoadingOverrun())
            raise LoadingOverrun

    if module in _hung_modules:
        raise LoadingOverrun
    if not can_interrupt():
        return abandoning(load, check)
    with interrupting(check):
        return load()


def _package(point: EntryPoint) -> str:
    return _package_name(point.dist) if point.dist else point.module


@cache
def _package_name(distribution: Any) -> str:
    return str(distribution.name)  # each look-up parses the package's whole metadata


@cache
def installed_detectors() -> tuple[Plugin[type[Detector]], ...]:
    return tuple(load_plugins(DETECTOR_GROUP, check_detector))


def detector_named(name: str) -> type[Detector] | None:
    return next((plugin.target for plugin in installed_detectors() if plugin.name == name), None)


@cache
def installed_profiles() -> tuple[Plugin[Profile], ...]:
    return tuple(load_plugins(AGENT_GROUP, _check_profile))


@lru_cache
def profile_of(framework: str) -> Profile:
    named = load_plugins(AGENT_GROUP, _check_profile, framework)
    return (named[0].target if named else None) or Profile()


def _check_profile(candidate: Any) -> Profile:
    if not (isinstance(candidate, type) and issubclass(candidate, Profile)):
        raise TypeError("the entry point must name a subclass of critiqor.agent.Profile")
    return candidate()


def check_detector(candidate: Any) -> type[Detector]:
    if not (isinstance(candidate, type) and issubclass(candidate, Detector)):
        raise TypeError("the entry point must name a subclass of critiqor.detector.Detector")
    observed_types(candidate)
    if not isinstance(candidate.states, tuple) or not all(type(state) is str for state in candidate.states):
        raise TypeError('states must be a tuple of names, such as ("turn_end",)')
    return candidate


def observed_types(detector: type[Detector]) -> tuple[type, ...]:
    """What the annotation of `observe`'s event asks for."""
    return _annotated_types(detector.observe)


@cache
def _annotated_types(observe: Callable[..., object]) -> tuple[type, ...]:
    parameter = list(inspect.signature(observe).parameters)[1]
    annotation = get_type_hints(observe).get(parameter)
    wanted = get_args(annotation) or (annotation,)
    if not all(isinstance(kind, type) and issubclass(kind, Subject) for kind in wanted):
        raise TypeError(
            "annotate the event of observe() with an event type, Step, Turn, MemoryUse, SkillRead, or a union"
        )
    return wanted


def described(detector: type[Detector], heading: str = "") -> str:
    """The paragraph of a detector's docstring that starts with `heading`, or else its first line."""
    text = inspect.cleandoc(detector.__doc__ or "")
    if not heading:
        return text.partition("\n")[0]
    return " ".join(text.partition(f"\n{heading}")[2].partition("\n\n")[0].split())


def detector_fields(detector: type[Detector]) -> dict[str, Any]:
    """The detector's settings and their types."""
    if not dataclasses.is_dataclass(detector):
        return {}
    hints = get_type_hints(detector)
    return {field.name: hints[field.name] for field in dataclasses.fields(detector) if field.init}
