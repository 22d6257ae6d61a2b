"""What a git command does."""

from collections.abc import Iterator

from critiqor.facts.action import Action, ActionKind
from critiqor.facts.runners import operands
from critiqor.facts.shell import Command
from critiqor.lazy_regex import regex

_READING = """status log show diff blame rev-parse ls-files ls-tree ls-remote show-ref reflog describe
cat-file check-ignore rev-list merge-base shortlog fsck"""
_KINDS: dict[str, ActionKind] = {
    **dict.fromkeys(_READING.split(), "read"),
    "grep": "search",
    "clone": "fetch",
    "fetch": "fetch",
    "push": "deliver",
}
_WITH_VALUE = frozenset({"-C", "-c", "-m", "-b"})
_FILE = regex(r"^\.$|\.[a-z]{1,5}$|/$")
_FORCE = regex(r"-[a-z]*f[a-z]*|--force|--discard-changes")


def git_actions(command: Command) -> Iterator[Action]:
    words = command.words
    verb, *rest = operands(words[1:], _WITH_VALUE) or [""]
    options = {word for word in words if word.startswith("-")}
    files = words[words.index("--") + 1 :] if "--" in options else list(filter(_FILE.search, rest))
    lists = (
        rest[:1] in (["list"], ["show"])
        or "--get" in options
        or (verb in ("branch", "tag", "remote") and not rest)
    )
    if verb == "stash" and rest[:1] in (["pop"], ["apply"], ["drop"], ["clear"], ["list"], ["show"]):
        verb = f"stash {rest[0]}"

    folder = command.path(words[2]) if words[1:2] == ["-C"] and words[2:] else command.folder

    def action(kind: ActionKind, names: list[str]) -> Action:
        paths, removed = tuple(map(command.path, names)), "" if kind == "edit" else None
        return Action(kind, paths, git_verb=verb, removed=removed, folder=folder)

    if verb == "mv":
        yield from (action("delete", rest[:-1]), action("edit", rest[-1:]))
    elif verb == "rm" and "--cached" not in options:
        yield action("delete", rest)
    elif _discards(verb, options, files):
        yield action("revert", rest if verb in ("restore", "clean") else files)
    else:
        kind = "read" if lists else _KINDS.get(verb, "setup")
        yield action(kind, {"read": files, "search": files or rest[1:]}.get(kind, []))


def _discards(verb: str, options: set[str], files: list[str]) -> bool:
    """Whether it throws away changes that were never committed."""
    is_forced = any(map(_FORCE.fullmatch, options))
    return {
        "reset": "--hard" in options,
        "checkout": (bool(files) or is_forced) and options.isdisjoint(("--ours", "--theirs")),
        "switch": is_forced,
        "restore": "--staged" not in options or "--worktree" in options,
        "clean": is_forced and not any("n" in option for option in options),
        "stash drop": True,
        "stash clear": True,
    }.get(verb, False)
