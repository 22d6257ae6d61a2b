"""The commands that check work, and which part of it each was told to look at."""

import re
from collections.abc import Sequence

from critiqor.facts.action import CheckKind
from critiqor.facts.paths import file_name, is_test
from critiqor.lazy_regex import regex

_RUNNERS: dict[str, CheckKind] = {
    name: kind  # type: ignore[misc]
    for kind, names in {
        "tests": "pytest py.test unittest nose2 nosetests doctest tox nox jest vitest mocha ava karma"
        " jasmine playwright cypress rspec cucumber phpunit pest ctest bats gotestsum prove",
        "types": "mypy pyright basedpyright pyre ty tsc vue-tsc flow srb phpstan",
        "style": "ruff flake8 pylint pycodestyle black isort eslint biome oxlint prettier stylelint"
        " rubocop golangci-lint staticcheck gofmt shellcheck yamllint hadolint markdownlint pre-commit"
        " checkstyle",
        "build": "gcc g++ cc c++ clang clang++ gfortran rustc javac kotlinc cmake ninja msbuild webpack"
        " esbuild py_compile compileall sphinx-build pdflatex latexmk coqc nvcc",
    }.items()
    for name in names.split()
}
# These are told what to do by a word, which the project may have chosen.
_TASK_RUNNERS = frozenset(
    """make gmake just task rake npm pnpm yarn bun deno go cargo dotnet mvn mvnw gradle gradlew sbt mix swift
    bazel composer rails flutter dart zig stack cabal hatch meson vite next ng nx turbo manage.py setup.py
    django django-admin""".split()  # noqa: SIM905
)
_TASKS: dict[CheckKind, re.Pattern[str]] = {
    "tests": regex(r"(?:^|[:_.-]|run|unit|next)(?:tests?|specs?|e2e)(?:$|[:_.-])|^t$|^coverage$"),
    "types": regex(r"type.?check|check.?types|^(?:tsc|mypy|types)$"),
    "style": regex(r"lint|^(?:clippy|vet)$|(?:format|fmt).check"),
    "build": regex(r"^(?:build|compile|assemble|package|all)(?:$|[:_.-])"),
    "other": regex(r"^(?:check|verify|validate|ci)(?:$|[:_.-])"),
}
_MEANINGS: dict[str, CheckKind | None] = {
    "cargo check": "build",
    "deno check": "types",
    "make check": "tests",
    "mvn verify": "tests",
    "mvn install": "build",
    "gradle check": "tests",
    "gradlew check": "tests",
    "npm ci": None,
}
_INSTALLS = frozenset({"install", "i", "add", "remove", "get", "init", "new"})
_SELECTORS = frozenset(
    {"-k", "-m", "-t", "-run", "-g", "--grep", "--filter", "--tests", "--testNamePattern", "--example"}
)
_EXCLUDERS = ("--deselect", "--ignore", "--exclude", "--skip", "-skip", "--testPathIgnorePatterns")
_NOT_TO_RUN = frozenset(
    {"--collect-only", "--co", "--no-run", "--list", "--listTests", "--dry-run", "-DskipTests"}
)
_WITH_VALUE = frozenset(
    """-n -c -C -p -j -o -f -s -e -W -I --tb --cov --rootdir --config --maxfail --timeout --reporter --project
    --prefix --settings --parallel -count --verbosity --features --configuration""".split()  # noqa: SIM905
)
_EVERYTHING = frozenset({".", "./...", "...", "test", "tests", "spec", "src", "run", "discover", "check"})


def check_by(words: Sequence[str]) -> tuple[CheckKind, list[str]] | None:
    """The kind of check that a command is, and the arguments that are left for the runner."""
    program, arguments = words[0], list(words[1:])
    if kind := _RUNNERS.get(program):
        return None if _INSTALLS.intersection(arguments[:1]) else (kind, arguments)
    if program == "node" and "--test" in arguments:
        return "tests", arguments
    return _task(program, arguments) if program in _TASK_RUNNERS else None


def check_named(script: str) -> CheckKind | None:
    """What the name of a project's own script says that it checks."""
    name = file_name(script).lower()
    if is_test(file_name(script)):
        return "tests"
    kind = next((kind for kind, pattern in _TASKS.items() if pattern.search(name)), None)
    return None if kind == "build" and name.count("_") else kind  # `build_report.py` makes a report


def _task(program: str, arguments: list[str]) -> tuple[CheckKind, list[str]] | None:
    tasks = [word for word in operands(arguments) if word not in ("run", "run-script", "clean")][:2]
    for task in tasks:
        named = (kind for kind, pattern in _TASKS.items() if pattern.search(task.lower()))
        if kind := _MEANINGS.get(f"{program} {task}", next(named, None)):
            return kind, arguments[arguments.index(task) + 1 :]
        if task in _INSTALLS or (program in ("go", "cargo", "dotnet", "deno") and "run" in arguments):
            return None
    builds = program in ("make", "gmake") and "clean" not in arguments
    return ("build", []) if builds else None


def operands(arguments: Sequence[str], with_value: frozenset[str] = _WITH_VALUE) -> list[str]:
    """The arguments that are neither an option nor an option's value."""
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if word and not word.startswith("-") and before not in with_value
    ]


def targets(arguments: Sequence[str]) -> list[str]:
    """The files, folders and tests that a runner is given. None at all stands for the whole project."""
    with_value = (_WITH_VALUE - {"-s"}) | _SELECTORS | frozenset(_EXCLUDERS)
    named = operands(arguments, with_value)
    return [
        word
        for word in named
        if word.rstrip("/") not in _EVERYTHING and not word.isdigit() and "=" not in word
    ]


def filters(arguments: Sequence[str]) -> list[str]:
    """Each option that picks tests by name or leaves some out, with its value."""
    return [
        word if "=" in word else f"{word} {value}".strip()
        for word, value in zip(arguments, [*arguments[1:], ""], strict=False)
        if word.partition("=")[0] in _SELECTORS or word.startswith((*_EXCLUDERS, "-Dtest="))
    ]


def leaves_out(option: str) -> bool:
    """A marker, such as `-m "not slow"`, is how a project runs its tests from day to day."""
    return option.startswith(_EXCLUDERS) or (" not " in option.replace("=", " ") and option[:3] != "-m ")


def only_lists(arguments: Sequence[str]) -> bool:
    return not _NOT_TO_RUN.isdisjoint(arguments)
