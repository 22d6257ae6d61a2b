"""What a simple shell command does, by its program and arguments."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from critiqor.facts.action import Action, ActionKind
from critiqor.facts.edits import patched, script_actions, substituted
from critiqor.facts.git import git_actions
from critiqor.facts.paths import file_name, is_code
from critiqor.facts.runners import check_by, check_named, operands, targets
from critiqor.facts.shell import Command, commands, literal_output
from critiqor.lazy_regex import regex


def _table(kinds: dict[ActionKind, str]) -> dict[str, ActionKind]:
    return {name.replace(":", " "): kind for kind, names in kinds.items() for name in names.split()}


_ON_PATHS = _table(
    {
        "read": "cat head tail less more nl wc ls tree stat file du diff cmp sort uniq cut od xxd hexdump"
        " zcat strings md5sum sha1sum sha256sum readlink realpath tac bat column json.tool ffprobe objdump"
        " readelf",
        "delete": "rm rmdir unlink shred",
        "edit": "tee touch truncate",
        "setup": "mkdir chmod chown",
    }
)
_PLAIN = _table(
    {
        "read": "echo printf pwd date whoami id uname hostname env printenv which whereis type command"
        " test [ ps pgrep pidof lsof df free uptime nproc lscpu journalctl dmesg tr basename dirname seq man"
        " netstat ss ping dig nslookup ldd nvidia-smi getent base64 top"
        " docker:logs docker:ps docker:images docker:inspect kubectl:logs kubectl:get kubectl:describe"
        " systemctl:status pip:list pip:show pip:freeze npm:ls npm:list npm:view dpkg:-l apt:list apt-cache"
        " conda:list",
        "wait": "sleep wait",
        "deliver": "scp rsync npm:publish cargo:publish twine:upload docker:push kubectl:apply"
        " terraform:apply helm:upgrade",
        "send": "mail sendmail",
        "fetch": "wget",
        "setup": "ln kill pkill killall source . tar unzip gunzip gzip zip apt apt-get apk dnf"
        " yum brew dpkg pip conda gem venv virtualenv ensurepip useradd systemctl service uv:pip uv:sync"
        " uv:add uv:venv make:clean make:install go:get go:mod",
    }
)
_SILENT = frozenset(
    {"true", "false", ":", "set", "export", "unset", "exit", "pushd", "popd", "read", "shift"}
)
_WITH_VALUE = frozenset(
    """-e -f -m -A -B -C -g -t -d -F -v --include --exclude --exclude-dir --glob --type --max-count
    --arg""".split()  # noqa: SIM905
)
_COUNTS = regex(r"[+-]?\d+|[^\w/.~*$]{1,2}")
_INTERPRETER = regex(r"(?:python|pypy)[\d.]*|node|tsx|ts-node|ruby|perl|php|Rscript|(?:ba|z|da)?sh")
_DELIVERY = regex(r"(?:^|[\W_])(?:deploy|publish|upload|release)(?:$|[\W_])")
_ASKS = regex(r"(?:get|list|describe|view|status|show)(?:-[a-z-]+)?$")
_SENDS = regex(r"-[a-zA-Z]{0,4}[dTF]|-X ?(?!GET)|--(?:data|json|form|upload)")


@lru_cache(maxsize=256)
def shell_actions(script: str, folder: str = "") -> tuple[Action, ...]:
    return tuple(action for command in commands(script, folder) for action in _actions(command))


def _actions(command: Command) -> Iterator[Action]:
    program = command.program
    words = (program, *command.words[1:])
    found = list(_of_program(command)) if program else []
    if command.writes:
        # What is printed into a file is no longer shown.
        found = [action for action in found if action.kind != "read" or action.paths]
        removed = "" if command.appends else None
        found.append(Action("edit", tuple(command.writes), removed=removed, added=literal_output(command)))
    return (action._replace(words=words) for action in found)


def _of_program(command: Command) -> Iterable[Action]:
    program, arguments = command.program.replace("pip3", "pip"), command.words[1:]
    if arguments[-1:] in (["--version"], ["--help"]) or arguments in (["-V"], ["version"], ["-version"]):
        return [Action("read")]
    if command.words[0] == f"./{program}":  # the project's own, whatever it is called
        return [_started(command, command.words)]
    if program in _SILENT:
        return []
    if reader := _READERS.get(program):
        return reader(command)
    if kind := _ON_PATHS.get(program):
        return [_on_paths(command, kind)]
    if kind := _PLAIN.get(f"{program} {''.join(arguments[:1])}") or _PLAIN.get(program):
        return [Action(kind)]
    if _INTERPRETER.fullmatch(program) and "--test" not in arguments:
        return _interpreted(command)
    return [_started(command, command.words)]


def _on_paths(command: Command, kind: ActionKind) -> Action:
    program, arguments = command.program, command.words[1:]
    names = operands(arguments, frozenset({"-t", "-A"} if program == "od" else ()))[
        program in ("chmod", "chown") :
    ]
    paths = _paths(command, (name for name in names if not _COUNTS.fullmatch(name)))
    if kind != "edit":
        return Action(kind, paths)
    return Action(
        kind, paths, removed="" if program == "touch" or "-a" in arguments else None, added=command.stdin
    )


def _started(command: Command, words: list[str]) -> Action:
    """A check, or a program that nothing is known about."""
    program, arguments = file_name(words[0]), words[1:]
    own = (command.path(words[0]),) if "/" in words[0] or is_code(program) else ()
    if check := check_by([program, *arguments]):
        kind, rest = check
        rest = list(filter(is_code, rest)) if kind == "build" else rest
        return Action(
            "check", _paths(command, [word.partition("::")[0] for word in targets(rest)]), check=kind
        )
    if own and (named := check_named(program)):
        return Action("check", own, check=named)
    verbs = [program, *operands(arguments)[:2]]
    if any(_DELIVERY.search(verb) for verb in verbs if " " not in verb) and "--release" not in arguments:
        return Action("deliver", own)
    if not own and any(_ASKS.match(verb) for verb in verbs[1:]):
        return Action("fetch")
    return Action("setup" if {"install", "uninstall", "ci", "i"} & {*verbs[1:2]} else "run", own)


def _interpreted(command: Command) -> Iterator[Action]:
    arguments = command.words[1:]
    if command.program == "perl" and any(re.fullmatch(r"-\w*i\S*", word) for word in arguments):
        yield from _stream_editor(command)
        return
    inline = next((at for at, word in enumerate(arguments[:4]) if word in ("-c", "-e", "-")), None)
    named = operands(arguments[:inline], frozenset({"-W", "-X", "-r"}))
    if named:
        started = _started(command, arguments[arguments.index(named[0]) :])
        yield (
            started if started.paths or started.check else started._replace(paths=_paths(command, named[:1]))
        )
        return
    script = (
        command.stdin if inline is None or arguments[inline] == "-" else "".join(arguments[inline + 1 :][:1])
    )
    yield from script_actions(script or "", command.path)


def _stream_editor(command: Command) -> Iterator[Action]:
    """sed, awk, jq and perl: a program text, then files."""
    arguments = command.words[1:]
    flags = frozenset({"-e", "-pe", "-ne", "--expression"} if command.program in ("sed", "perl") else ())
    scripts = [word for before, word in pairwise(arguments) if before in flags]
    names = operands(arguments, flags | {"-F", "-v", "--arg"})
    scripts, names = (scripts, names) if scripts else (names[:1], names[1:])
    in_place = command.program != "jq" and any(
        re.match(r"-[a-zA-Z0-9]{0,5}i|--in-place", w) for w in arguments
    )
    if in_place:
        removed, added = substituted("\n".join(scripts))
        yield Action("edit", _paths(command, names), removed=removed, added=added)
    else:
        yield Action("read", _paths(command, names))


def _grep(command: Command) -> Iterator[Action]:
    arguments = command.words[1:]
    names = operands(arguments, _WITH_VALUE - {"-v", "-F"})
    has_pattern = {"-e", "-f", "--files"}.isdisjoint(arguments)
    yield Action(
        "read" if command.piped and not names[1:] else "search", _paths(command, names[has_pattern:])
    )


def _find(command: Command) -> Iterator[Action]:
    arguments = command.words[1:]
    first_test = next((at for at, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), None)
    started = arguments[arguments.index("-exec") + 1 :] if "-exec" in arguments else []
    if "-delete" in arguments or started[:1] == ["rm"]:
        yield Action("delete")
    elif started[:1] == ["sed"] and "-i" in started:
        yield Action("edit", removed="")
    else:
        yield Action("search", _paths(command, arguments[:first_test]))


def _copy(command: Command) -> Iterator[Action]:
    names = operands(command.words[1:], frozenset())
    if command.program == "mv":
        yield Action("delete", _paths(command, names[:-1]))
    yield Action("edit", _paths(command, names[-1:]))


def _patch(command: Command) -> Iterable[Action]:
    if {"--check", "--dry-run", "--stat"} & {*command.words}:
        return [Action("read")]
    return patched(command.stdin or command.words[-1], command.path) or [Action("edit", removed="")]


def _curl(command: Command) -> Iterator[Action]:
    arguments = [word for word in command.words[1:] if word.startswith("-")]
    yield Action("run" if any(map(_SENDS.match, arguments)) and "GET" not in command.words else "fetch")


def _git(command: Command) -> Iterable[Action]:
    applies = not {"apply", "am"}.isdisjoint(command.words[1:2])
    return _patch(command) if applies else git_actions(command)


def _paths(command: Command, words: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(command.path(word) for word in words if word != "{}"))


_READERS: dict[str, Callable[[Command], Iterable[Action]]] = {
    **dict.fromkeys(("sed", "awk", "gawk", "jq", "yq"), _stream_editor),
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "fd"), _grep),
    **dict.fromkeys(("patch", "apply_patch", "applypatch"), _patch),
    "cp": _copy,
    "mv": _copy,
    "find": _find,
    "curl": _curl,
    "git": _git,
}
