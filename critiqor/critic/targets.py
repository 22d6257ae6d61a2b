"""Turning what the user named into cases."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from critiqor.critic.case_file import agent_names, read_cases
from critiqor.critic.cases import Case, case_of_run
from critiqor.errors import CritiqorError
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore


def cases_named(
    targets: Sequence[str], store: RunStore, expected_agents: str | None, needs_fresh_facts: bool
) -> list[Callable[[], Case]]:
    """Runs and files of cases, or with neither the latest run. The expectations fill in what a case omits."""
    try:
        agents = agent_names(expected_agents)
    except ValueError:
        raise CritiqorError('Give the expected agents as "one, another" or as "none".') from None

    def load(source: Case | RunFolder) -> Case:
        case = case_of_run(source.id, source) if isinstance(source, RunFolder) else source
        if case.expected_agents is None:
            case.expected_agents = agents
        case.needs_fresh_facts |= needs_fresh_facts
        return case

    sources: list[Case | RunFolder] = []
    for target in dict.fromkeys(targets or [store.latest().id]):
        path = Path(target)
        if path.is_dir() and path.resolve().parent == store.root.resolve():
            sources.append(store.get(path.resolve().name))
        elif path.is_file() or path.suffix:
            sources += read_cases(path, store)
        else:
            sources.append(store.get(target))
    return [partial(load, source) for source in sources]
