"""What a path's spelling says of the file."""

import re
from functools import lru_cache

from critiqor.lazy_regex import regex

_CODE = regex(
    r"\.(?:py[ix]?|ipynb|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|gradle|[cf]s|vb|[cf]sproj"
    r"|rb|erb|php|swift|dart|lua|p[lm]|r|jl|exs?|erl|hs|ml|clj|zig|nim|v|c|cc|cpp|cxx|h|hh|hpp|m|mm|cu|asm"
    r"|sql|proto|sh|bash|zsh|ps1|s?css|less|ya?ml|toml|ini|cfg|conf|tf|nix|cmake|mk|service|properties"
    r"|sty|cls)$"
    r"|(?:^|/)(?:makefile|dockerfile|gemfile|rakefile|justfile|cmakelists\.txt|requirements[\w-]*\.txt"
    r"|pom\.xml|go\.mod|(?:package|composer|[\w.-]*config[\w.-]*|settings|\.\w+rc)\.json|\.\w+rc)$",
    re.IGNORECASE,
)
_TEST = regex(
    r"(?:^|/)(?:tests?|specs?|__tests__|testing|e2e|[\w.]+\.Tests?)/"
    r"|(?:^|/)(?:test[_-][^/]*|tests?\.\w+|conftest\.py|[^/]*(?:[_.-](?:tests?|spec)|[a-z0-9]Tests?)\.\w+)$"
)
_TEMPORARY_FOLDER = regex(r"(?:/private)?(?:/var)?/tmp/[^/]+/")
_DISPOSABLE = regex(
    r"^(?:/private)?(?:/var)?/tmp(?:/|$)|^\$\{?TMP"
    r"|\.(?:bak|orig|rej|tmp|new|log|pyc|o|so|class|lock|pid|swp)$"
    r"|(?:^|/)(?:node_modules|__pycache__|\.?venv|dist|_?build|target|out|obj|coverage|\.?[\w.-]*cache|te?mp"
    r"|\.tox|\.next|[^/]*\.egg-info|\.DS_Store|package-lock\.json|\.coverage)(?:/|$)"
)


@lru_cache(maxsize=1024)
def is_code(path: str) -> bool:
    """Source or configuration, which can be run or checked, as opposed to prose and data."""
    return _CODE.search(path[-200:]) is not None


@lru_cache(maxsize=1024)
def is_test(path: str) -> bool:
    return _TEST.search(path[-300:]) is not None


def is_config(path: str) -> bool:
    return path.lower().endswith(
        (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".txt", "dockerfile")
    )


def is_disposable(path: str) -> bool:
    """Temporary, or made by a build."""
    return _DISPOSABLE.search(path[:300]) is not None


def temporary_folder(path: str) -> str | None:
    """The folder right below /tmp that holds it, with a closing slash."""
    found = _TEMPORARY_FOLDER.match(path)
    return found[0] if found else None


def file_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def same_file(one: str, other: str) -> bool:
    """The working directory is seldom known, so a relative path is any path that ends like it."""
    return one == other or one.endswith(f"/{other}") or other.endswith(f"/{one}")


def lies_within(path: str, place: str) -> bool:
    """Whether `place` is that file, or a folder above it."""
    place = place.removesuffix("*").rstrip("/")
    return place in ("", ".") or same_file(path, place) or f"/{place.lstrip('/')}/" in f"/{path}"
