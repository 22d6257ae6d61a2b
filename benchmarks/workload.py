"""A seeded, endless agent run with events shaped and sized like those the OpenClaw plugin writes."""

import json
import random
import sysconfig
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from critiqor.diagnosis import Source
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore

SOURCE = Source(format="openclaw", framework="openclaw")
LONGEST_RESULT = 16_000
TURNS_BETWEEN_LOOPS = 40


class Workload:
    """Results are slices of the standard library's source and of logs: median 660 characters, mean 1,400."""

    def __init__(self, seed: int = 1) -> None:
        self._chance = random.Random(seed)
        modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:60]
        self._code = "".join(path.read_text("utf-8", "replace") for path in modules)
        self._log = "".join(self._log_line(number) for number in range(20_000))
        self._time = 1_800_000_000.0
        self._context = 12_000
        self._calls = count(1)

    def lines(self) -> Iterator[bytes]:
        for turn in count(1):
            common = {"session": "5d0c1a52-7c1e-4b6f-9a55-0b8f4c2e7a10", "agent": "main", "trigger": "user"}
            common["turn"] = f"{self._chance.getrandbits(128):032x}"
            for kind, fields in self._turn(turn):
                self._time += self._chance.random()
                event = {"v": 1, "type": kind, "time": round(self._time, 3), **common, **fields}
                yield json.dumps(event, separators=(",", ":")).encode() + b"\n"

    def _turn(self, turn: int) -> Iterator[tuple[str, dict[str, Any]]]:
        yield "state_transition", {"state": "turn_start"}
        yield "message", {"role": "user", "text": f"Look into part {turn}: {self._slice(self._code, 120)}"}
        for _ in range(self._chance.randint(3, 15)):
            yield from self._step(*self._work())
        for _ in range(0 if turn % TURNS_BETWEEN_LOOPS else 8):
            yield from self._step(
                "exec", {"command": f"make part{turn}"}, "make: *** No rule to make target", 2
            )
        yield from self._model_call()
        yield "message", {"role": "assistant", "text": f"Part {turn} reads: {self._slice(self._code, 400)}"}
        yield "state_transition", {"state": "turn_end", "details": {"outcome": "ok"}}
        if self._context > 120_000:
            sizes = {"tokens_before": self._context, "tokens_after": 14_000}
            yield "context_event", {"action": "compaction", "summary": self._slice(self._code, 3000), **sizes}
            self._context = 14_000

    def _work(self) -> tuple[str, dict[str, str], str, int | None]:
        size = min(LONGEST_RESULT, int(self._chance.lognormvariate(6.5, 1.25)) + 1)
        path = f"src/module_{self._chance.randrange(5000)}.py"
        kind = self._chance.random()
        if kind < 0.45:
            return "read", {"path": path}, self._slice(self._code, size), None
        if kind < 0.85:
            return (
                "exec",
                {"command": f"python {path} --check"},
                self._slice(self._log, size),
                int(kind < 0.48),
            )
        edit = {
            "path": path,
            "oldText": self._slice(self._code, 150),
            "newText": self._slice(self._code, 200),
        }
        return "edit", edit, f"Successfully replaced text in {path}.", None

    def _step(
        self, tool: str, args: dict[str, str], text: str, exit_code: int | None
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        yield from self._model_call()
        call = {"call_id": f"call_{next(self._calls):024d}", "tool": tool}
        yield "tool_call", {**call, "args": args}
        result = {"text": text, "status": "ok", "duration_ms": self._chance.randrange(900)}
        yield "tool_output", {**call, **result, **({} if exit_code is None else {"exit_code": exit_code})}
        self._context += len(text) // 4 + 80

    def _model_call(self) -> Iterator[tuple[str, dict[str, Any]]]:
        model = {"model": "claude-sonnet-4-5"}
        yield "state_transition", {"state": "model_start", "details": model}
        tokens = {"input": 6, "output": 80, "cache_read": self._context - 400, "cache_write": 394}
        yield "token_usage", {**model, "provider": "anthropic", "context_window": 200_000, **tokens}

    def _slice(self, text: str, size: int) -> str:
        start = self._chance.randrange(len(text) - size)
        return text[start : start + size]

    def _log_line(self, number: int) -> str:
        clock = f"2027-01-15T08:{number // 60 % 60:02d}:{number % 60:02d}Z"
        return f"{clock} INFO checked item {number} of batch {number // 50} in {self._chance.random():.2f}s\n"


def recorded_run(store: RunStore, events: int) -> RunFolder:
    folder = store.create(SOURCE)
    with folder.events_path.open("ab") as file:
        file.writelines(islice(Workload().lines(), events))
    return folder
