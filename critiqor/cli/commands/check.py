import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from critiqor.cli import options
from critiqor.cli.terminal import say, warn
from critiqor.errors import CritiqorError
from critiqor.wording import counted

if TYPE_CHECKING:
    from critiqor.history.checks import PolicyResult
    from critiqor.history.policy import Policy

EXIT_CODES = {"pass": 0, "fail": 1, "cannot_tell": 2}
FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("check")
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option("--evaluations", "files", metavar="FILE", multiple=True, help="A file from save_evaluation().")
@click.option("--agent-id", help="Check only this agent.")
@click.option(
    "--last", type=click.IntRange(1), default=1, show_default=True, help="How many of the latest to check."
)
@click.option("--all", "everything", is_flag=True, help="Check every evaluation, not only the latest.")
@click.option("--policy", "policy_path", type=FILE, help="A JSON or YAML policy. Flags override its keys.")
@click.option("--minimum-trust-score", type=float, help="The lowest trust score that passes.")
@click.option("--maximum-hallucination-risk", type=float, help="Risk is 100 less the hallucination score.")
@click.option("--minimum-tool-reliability", type=float, help="The lowest tool reliability that passes.")
@click.option("--minimum-evaluation-confidence", type=float, help="How sure the verdict itself must be.")
@click.option(
    "--block-high-severity-failures/--allow-high-severity-failures",
    default=None,
    help="Whether a high or critical failure fails the check.",
)
@click.option(
    "--require-evaluation",
    "required_evaluations",
    metavar="NAME",
    multiple=True,
    help="An evaluator of `critiqor eval` that each run must have passed.",
)
@click.option(
    "--require-outcome",
    "required_outcome",
    metavar="STATE",
    multiple=True,
    help="The outcome that each run must have, such as verified. Repeat it to allow several.",
)
@click.option(
    "--allowed-unreadable-lines", type=int, help="How many lines of a log may be damaged.  [default: 0]"
)
@click.option(
    "--baseline", metavar="FILE|RUN|FOLDER", help="Fail if trust has dropped from these evaluations."
)
@click.option("--maximum-regression", type=float, help="The drop that is allowed, in points.  [default: 5]")
@click.option(
    "--maximum-newly-broken",
    type=int,
    help="How many cases may break that the baseline passed. Implies --all.",
)
@click.option(
    "--maximum-cost-increase", metavar="PERCENT", help="How much more the same cases may cost. Implies --all."
)
@click.option("--junit", type=FILE, help="Write JUnit XML here.")
@click.option("--markdown", type=FILE, help="Append a Markdown summary here.")
@click.option("--no-content", is_flag=True, help="Leave out every quote of a run, in the reports too.")
@options.runs_dir
@options.as_json
def command(
    runs: tuple[str, ...],
    files: tuple[str, ...],
    agent_id: str | None,
    last: int,
    everything: bool,
    policy_path: Path | None,
    baseline: str | None,
    junit: Path | None,
    markdown: Path | None,
    no_content: bool,
    runs_dir: Path,
    as_json: bool,
    **rules: Any,
) -> None:
    """Stop a worse agent from shipping. Exit 0: pass. 1: fail. 2: cannot tell.

    With no RUN or file, it checks the latest run. With no rule, trust must be 80 and no failure severe.
    """
    from critiqor.history.checks import Check, PolicyResult
    from critiqor.history.gate import run_gate
    from critiqor.history.sources import default_source, select
    from critiqor.runs.store import RunStore

    store = RunStore(runs_dir)
    try:
        if baseline == "":
            raise CritiqorError("--baseline is empty. Name a file, a run or a runs folder.")
        policy = _policy(policy_path, rules, has_baseline=baseline is not None)
        everything |= policy.compares_cases and options.is_default("last")
        names = [*runs, *files] or [default_source(store)]
        selections = [
            select(name, store, agent_id=agent_id, last=None if everything else last) for name in names
        ]
        earlier = select(baseline, store, agent_id=agent_id) if baseline else None
        result = run_gate(selections, policy, earlier, content=not no_content)
        if older := sum(selection.passed_over for selection in selections):
            warn(f"Not checked: {counted(older, 'older evaluation')}. If each is a case, add --all.")
    except CritiqorError as error:  # the reports are written even then
        result = PolicyResult([Check("input", "readable", "cannot_tell", str(error))])
    _report(result, junit, markdown, as_json)
    sys.exit(EXIT_CODES[result.verdict])


def _policy(path: Path | None, rules: dict[str, Any], *, has_baseline: bool) -> "Policy":
    from critiqor.history.gate import DEFAULT_POLICY
    from critiqor.history.policy import parse_policy, read_policy

    flags = {key: value for key, value in rules.items() if value not in (None, ())}
    if not path and (has_baseline or flags.keys() - {"allowed_unreadable_lines"}):
        return parse_policy(flags)
    given = read_policy(path) if path else DEFAULT_POLICY
    return parse_policy({**given.model_dump(exclude_unset=True), **flags})


def _report(result: "PolicyResult", junit: Path | None, markdown: Path | None, as_json: bool) -> None:
    import json

    from critiqor.history import gate_reports

    if as_json:
        click.echo(json.dumps(result.to_dict(), indent=2))
    else:
        for check in result.checks:
            tell = warn if check.verdict == "cannot_tell" else say
            tell(" ".join(f"{gate_reports.LABELS[check.verdict]} {check.subject}: {check.reason}".split()))
            for detail in check.details:
                tell(f"  - {' '.join(detail.split())}")
        say(f"Critiqor check: {gate_reports.LABELS[result.verdict]}")
    for path, mode, render in ((junit, "w", gate_reports.junit), (markdown, "a", gate_reports.markdown)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode, encoding="utf-8") as file:
                file.write(render(result))
