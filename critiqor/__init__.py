"""Tells you why your AI agent went wrong, while it is going wrong."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def _exports() -> Any:
    # Even the loader is imported late, because every command starts by importing this package.
    return import_module("lazy_loader").attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    """Imports a name listed in `__init__.pyi` when it is first used."""
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    load, _, names = _exports()
    globals()[name] = found = names if name == "__all__" else load(name)
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__getattr__("__all__")})
