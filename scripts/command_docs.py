"""Writes docs/commands.md from the commands' own help."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

from critiqor.cli.main import cli

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by scripts/command_docs.py from the commands' own help. -->

Exit code 0 is success, 1 a failed check or gate, and 2 bad input or usage. Output into a pipe has no colour,
and neither has any under `NO_COLOR`. `CRITIQOR_RUNS_DIR`, `CRITIQOR_CONFIG` and `CRITIQOR_PRIVATE=1` stand in
for `--runs-dir`, `--config` and `--private`.

For shell completion, add one line to your shell's start-up file:

```sh
eval "$(_CRITIQOR_COMPLETE=bash_source critiqor)"      # or zsh_source
_CRITIQOR_COMPLETE=fish_source critiqor | source
```

These options mean the same wherever they appear:
"""
COMMON = ("--runs-dir", "--config", "--port", "--private", "--no-browser", "--live", "--budget", "--json")


def commands(group: click.Group = cli, parent: click.Context | None = None) -> Iterator[click.Context]:
    """Every command that can be run, as a context that knows its full name."""
    context = parent or click.Context(group, info_name="critiqor")
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command
        child = click.Context(command, parent=context, info_name=name)
        yield from commands(command, child) if isinstance(command, click.Group) else [child]


def page() -> str:
    from critiqor.cli.commands.monitor.openclaw import command as monitor
    from critiqor.cli.commands.runs import command as runs

    helps = {**_options(click.Context(runs)), **_options(click.Context(monitor))}
    common = {flag: text for flag, text in helps.items() if flag.split()[0] in COMMON}
    parts = [INTRODUCTION, _table(common)]
    for context in commands():
        usage = [piece for piece in context.command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        options = _options(context)
        own = {flag: text for flag, text in options.items() if common.get(flag) != text}
        shared = ", ".join(f"`{flag.split()[0]}`" for flag in options if flag not in own)
        parts += [
            f"## {' '.join([context.command_path.removeprefix('critiqor '), *usage])}\n",
            inspect.cleandoc(context.command.help or "").replace("\b\n", "") + "\n",
            _table(own) if own else "",
            f"{'Also' if own else 'Options:'} {shared}.\n" if shared else "",
        ]
    return "\n".join(filter(None, parts))


def _options(context: click.Context) -> dict[str, str]:
    options = (param for param in context.command.params if isinstance(param, click.Option))
    return dict(filter(None, (option.get_help_record(context) for option in options)))


def _table(options: dict[str, str]) -> str:
    rows = [(f"`{flag}`", " ".join(text.split())) for flag, text in options.items()]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(["| option | meaning |", "|---|---|", *lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
