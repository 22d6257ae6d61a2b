"""The CPU time of whole commands on real-shaped logs, beside `json.loads`, another release and ccusage."""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import TypeVar

from benchmarks.programs import Program, Use, Word
from benchmarks.sessions import write_session

LARGEST_RESULT = 200_000
STEPS_IN_150_MB = 3400
SHORT_ROUNDS = 9
LONG_ROUNDS = 3

T = TypeVar("T")


class Table:
    def __init__(self, scratch: Path, releases: list[Program]) -> None:
        self._scratch = scratch
        self._releases = releases
        self._fresh = count()
        self._start_up: list[float] = []
        self._row("CPU time", [release.name for release in releases])

    def small_file(self) -> None:
        log = self._sessions(1, steps=8, largest_result=2000)
        self._each(lambda release: release.run("diagnose", log, "--runs-dir=small"))  # compiles the bytecode

        def imported(release: Program) -> Use:
            return release.run("diagnose", log, f"--runs-dir=small-{next(self._fresh)}")

        def with_a_new_model(release: Program) -> Use:
            for cache in list(release.home.rglob("critiqor/prices.json")):
                cache.unlink()
            return imported(release)

        for what, measure in (("", imported), (", its model's price not cached", with_a_new_model)):
            self._row(f"`diagnose` of one small file{what}", (f"{s:.2f} s" for s in self._least(measure)))
        self._start_up = self._least(lambda release: release.run("diagnose", log, "--runs-dir=small"))

    def corpus(self, folder: Path) -> None:
        first = self._first_import("the corpus", folder, "corpus")
        again = self._least(lambda release: release.run("diagnose", folder, "--runs-dir=corpus"))
        times = zip(first, again, self._start_up, strict=True)
        shares = (f"{(again - start) / (first.seconds - start):.1%}" for first, again, start in times)
        self._row("the corpus again, unchanged, beyond start-up", shares)

    def large_results(self) -> None:
        tenth = self._sessions(1, steps=STEPS_IN_150_MB // 10)
        short = self._least_use(
            lambda release: release.run("diagnose", tenth, f"--runs-dir=tenth-{next(self._fresh)}"),
            LONG_ROUNDS,
        )
        long = self._first_import("large results", self._sessions(1, steps=STEPS_IN_150_MB), "large")
        times = zip(long, short, self._start_up, strict=True)
        growth = (
            f"{(long.seconds - start) / (short.seconds - start):.1f} times" for long, short, start in times
        )
        self._row("that against a tenth of it, beyond start-up", growth)
        peaks = (
            f"{one.megabytes:.0f} MB, {ten.megabytes:.0f} MB" for one, ten in zip(short, long, strict=True)
        )
        self._row("peak memory for the tenth and for the whole", peaks)

    def cost(self, ccusage: Program | None) -> None:
        logs = self._sessions(50, steps=30)
        self._each(lambda release: release.run("diagnose", logs, "--runs-dir=fifty"))
        ours = self._least(lambda release: release.run("cost", "--runs-dir=fifty"))
        self._row(f"`cost` on 50 stored sessions ({_size(logs)} of logs)", (f"{s:.2f} s" for s in ours))
        if ccusage:
            daily = (
                ccusage.run("claude", "daily", "--offline", claude_home=logs) for _ in range(SHORT_ROUNDS)
            )
            theirs = min(daily).seconds
            self._row(
                f"  against ccusage on the logs ({theirs:.2f} s)", (f"{s / theirs:.2f} times" for s in ours)
            )

    def many_runs(self) -> None:
        logs = self._sessions(3000, steps=2, largest_result=2000)
        self._each(lambda release: release.run("diagnose", logs, "--runs-dir=many"))
        for command in ("runs", "cost"):
            times = self._least(lambda release, name=command: release.run(name, "--runs-dir=many"))
            self._row(f"`{command}` on 3,000 runs", (f"{seconds:.2f} s" for seconds in times))
        following: tuple[Word, ...] = ("monitor", "claude-code", "--attach", "--runs-dir=idle")
        shares = self._each(lambda release: release.idle_share(*following, claude_home=logs))
        self._row("idle, following 3,000 stored sessions", (f"{share:.1%} of a core" for share in shares))

    def _first_import(self, what: str, logs: Path, runs: str) -> list[Use]:
        def imported(release: Program) -> Use:
            if (earlier := release.home / runs).exists():  # deleting many files would slow the making of more
                earlier.rename(f"{earlier}-{next(self._fresh)}")
            parses.extend(_parsing_seconds(logs) for _ in range(2))
            return release.run("diagnose", logs, f"--runs-dir={runs}")

        parses: list[float] = []
        uses, bare = self._least_use(imported, LONG_ROUNDS), min(parses)
        self._row(f"first import of {what} ({_size(logs)})", (f"{use.seconds:.1f} s" for use in uses))
        self._row(f"  against json.loads ({bare:.2f} s)", (f"{use.seconds / bare:.0f} times" for use in uses))
        return uses

    def _sessions(self, sessions: int, steps: int, largest_result: int = LARGEST_RESULT) -> Path:
        """A folder laid out as Claude Code's, last written to a day ago."""
        home, yesterday = self._scratch / f"logs-{next(self._fresh)}", time.time() - 86_400
        for seed in range(sessions):
            path = write_session(home / f"projects/project-{seed % 100}", seed, steps, largest_result)
            os.utime(path, (yesterday, yesterday))
        return home

    def _each(self, measure: Callable[[Program], T]) -> list[T]:
        with ThreadPoolExecutor(len(self._releases)) as pool:
            return list(pool.map(measure, self._releases))

    def _least(self, measure: Callable[[Program], Use], rounds: int = SHORT_ROUNDS) -> list[float]:
        return [use.seconds for use in self._least_use(measure, rounds)]

    def _least_use(self, measure: Callable[[Program], Use], rounds: int) -> list[Use]:
        """In turn, since programs that run at once slow each other. The least was disturbed the least."""
        turns = [[measure(release) for release in self._releases] for _ in range(rounds)]
        return [min(uses) for uses in zip(*turns, strict=True)]

    def _row(self, what: str, cells: Iterable[str]) -> None:
        print(f"{what:<60}{''.join(f'{cell:<20}' for cell in cells)}".rstrip(), flush=True)


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _size(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in _files(folder)) / 10**6:.0f} MB"


def _parsing_seconds(folder: Path) -> float:
    paths = _files(folder)
    started = time.process_time()
    for path in paths:
        with path.open("rb") as file:
            for text in [file.read()] if path.suffix == ".json" else file:
                try:
                    json.loads(text)
                except ValueError:
                    continue
    return time.process_time() - started


def _executable(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"{name} is no executable")


def _folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name).absolute()
    raise argparse.ArgumentTypeError(f"{name} is no folder")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.commands", description=__doc__)
    parser.add_argument("--corpus", type=_folder, help="a folder that holds only agent logs")
    parser.add_argument("--release", type=_executable, help="the `critiqor` of another release")
    parser.add_argument("--ccusage", type=_executable, help="the `ccusage` that npm installed")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        releases = [Program("this version", (sys.executable, "-m", "critiqor"), scratch / "this")]
        releases += [Program("other release", (given.release,), scratch / "other")] if given.release else []
        table = Table(scratch, releases)
        table.small_file()
        if given.corpus:
            table.corpus(given.corpus)
        table.large_results()
        table.cost(given.ccusage and Program("ccusage", (given.ccusage,), scratch / "ccusage"))
        table.many_runs()


if __name__ == "__main__":
    main()
