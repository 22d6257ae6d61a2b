"""Finding the evaluations that a command names: a run, a runs folder or an evaluations file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from critiqor.errors import CritiqorError
from critiqor.history.records import record_of_run
from critiqor.history.storage import DEFAULT_PATH, Unreadable, read_entries
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.sdk.record import EvaluationRecord


@dataclass(frozen=True)
class Subject:
    record: EvaluationRecord
    folder: RunFolder | None = None


@dataclass
class Selection:
    subjects: list[Subject] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What could not be read, and might have belonged here."""
    passed_over: int = 0
    """Older evaluations that were not asked for."""


def select(name: str, store: RunStore, *, agent_id: str | None = None, last: int | None = None) -> Selection:
    """`last` keeps only that many of each agent in a file, or that many runs of a folder."""
    path = Path(name)
    folder = path.parent if path.name in ("diagnosis.json", "session.json") else path
    if (folder / "run.json").is_file():
        return _of_runs([RunFolder(folder.resolve())], agent_id, last)
    if path.is_file() or (path.suffix and not path.is_dir()):
        return _of_file(path, agent_id, last)
    if path.is_dir() or path == store.root:
        RunStore(path).latest()  # says so if there are none
        return _of_runs(RunStore(path).all(), agent_id, last)
    return _of_runs([store.get(name)], agent_id, last)


def default_source(store: RunStore) -> str:
    """The runs folder, or the default evaluations file where only that exists."""
    return DEFAULT_PATH if Path(DEFAULT_PATH).is_file() and not store.all() else str(store.root)


def select_agent(name: str, store: RunStore, agent_id: str | None, last: int | None) -> Selection:
    """The evaluations of the one agent that `name` holds."""
    selection = select(name, store, agent_id=agent_id, last=last)
    if selection.problems and (last or not selection.subjects):
        raise CritiqorError(selection.problems[0])
    if len(by_agent(selection.subjects)) > 1:
        raise CritiqorError(f"{name} holds evaluations of several agents. Choose one with --agent-id.")
    return selection


def by_agent(subjects: Iterable[Subject]) -> dict[str, list[Subject]]:
    groups: defaultdict[str, list[Subject]] = defaultdict(list)
    for subject in subjects:
        groups[subject.record.agent_id].append(subject)
    return groups


def _of_file(path: Path, agent_id: str | None, last: int | None) -> Selection:
    kept: defaultdict[str, int] = defaultdict(int)
    selection, damaged = Selection(), []
    for entry in reversed(list(read_entries(path))):
        if isinstance(entry, Unreadable):
            damaged.append(entry.reason)
        elif agent_id in (None, entry.agent_id):
            kept[entry.agent_id] += 1
            if last is None or kept[entry.agent_id] <= last:
                selection.subjects.append(Subject(entry))
                selection.problems += damaged  # a later line may have been this agent's
                damaged = []
            else:
                selection.passed_over += 1
    if last is None or min(kept.values(), default=0) < last:
        selection.problems += damaged
    return _in_order(selection, f"{path} holds no evaluation", agent_id)


def _of_runs(folders: list[RunFolder], agent_id: str | None, last: int | None) -> Selection:
    selection = Selection()
    for position, folder in enumerate(reversed(folders)):
        if len(selection.subjects) + len(selection.problems) == last:
            selection.passed_over = len(folders) - position
            break
        try:
            record = record_of_run(folder)
        except CritiqorError as error:
            selection.problems.append(str(error))
        else:
            if agent_id in (None, record.agent_id):
                selection.subjects.append(Subject(record, folder))
    return _in_order(selection, "There is no run", agent_id)


def _in_order(selection: Selection, nothing: str, agent_id: str | None) -> Selection:
    selection.subjects.reverse()
    selection.problems = list(dict.fromkeys(selection.problems))
    if not (selection.subjects or selection.problems):
        whose = f" of the agent {agent_id}" if agent_id else ""
        selection.problems.append(f"{nothing}{whose}. Check that the step which evaluates the agent ran.")
    return selection
