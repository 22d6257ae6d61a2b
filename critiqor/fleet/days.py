"""Each day's spend, on disk: it outlives a restart and pruning, and monitors that share a folder share it."""

import logging
from collections import defaultdict
from pathlib import Path
from time import monotonic

from critiqor.diagnosis import Part
from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.fleet.spend import Spend
from critiqor.runs.folder import read_stored

SPEND_FORMAT_VERSION = 1
REREAD_SECONDS = 1.0

log = logging.getLogger(__name__)


class RunSpend(Part):
    """`.spend/<day>/<run_id>.json`. It holds totals, not increments, so a replayed run adds nothing twice."""

    schema_version: int = SPEND_FORMAT_VERSION
    agents: dict[str, Spend]


class DayBook:
    def __init__(self, runs_root: Path) -> None:
        self._root = runs_root / ".spend"
        self._day = ""
        self._read_at = 0.0
        self._stamps: dict[str, int] = {}
        self._runs: dict[str, dict[str, Spend]] = {}

    def save(self, day: str, run_id: str, agents: dict[str, Spend]) -> None:
        self._turn_to(max(day, self._day))
        if day == self._day:
            self._runs[run_id] = agents
        try:
            self._root.mkdir(exist_ok=True, mode=0o700)
            (self._root / day).mkdir(exist_ok=True, mode=0o700)
            content = RunSpend(agents=agents).model_dump_json()
            write_atomically(self._root / day / f"{run_id}.json", content, durable=False)
        except OSError as error:
            log.warning("Today's spend could not be saved, so a restart would forget it: %s", error)

    def totals(self, day: str, *, without_run: str) -> dict[str, Spend]:
        """For each agent, what the other runs spent."""
        self._turn_to(day)
        if monotonic() - self._read_at > REREAD_SECONDS:
            self._read_at = monotonic()
            for path in (self._root / day).glob("run_*.json"):
                self._reread(path)
        totals: defaultdict[str, Spend] = defaultdict(Spend)
        for run_id, agents in self._runs.items():
            if run_id != without_run:
                for agent, spend in agents.items():
                    totals[agent].add(spend)
        return totals

    def _turn_to(self, day: str) -> None:
        if day != self._day:
            self._day, self._read_at, self._stamps, self._runs = day, float("-inf"), {}, {}

    def _reread(self, path: Path) -> None:
        try:
            stamp = path.stat().st_mtime_ns
            if stamp == self._stamps.get(path.stem):
                return
            self._stamps[path.stem] = stamp
            stored = read_stored(path, RunSpend, SPEND_FORMAT_VERSION, "Today's total leaves it out.").agents
        except (OSError, CritiqorError) as error:
            log.warning("%s", error)
            return
        if _calls(stored) >= _calls(self._runs.get(path.stem, {})):  # ours is newer if saving it failed
            self._runs[path.stem] = stored


def _calls(agents: dict[str, Spend]) -> int:
    return sum(spend.calls for spend in agents.values())
