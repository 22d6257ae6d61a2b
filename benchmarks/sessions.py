"""Seeded Claude Code transcripts whose results are source code, test logs, base64 and CJK text."""

import base64
import json
import random
import sysconfig
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

STEPS_IN_A_TURN = 20
SHARES = {"source": 5, "tests": 3, "base64": 1, "cjk": 1}

Block = dict[str, Any]


def write_session(folder: Path, seed: int, steps: int, largest_result: int) -> Path:
    """Sizes of results are spread evenly on a logarithmic scale, from a hundredth of the largest."""
    session = _Session(seed, largest_result)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{session.id}.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for line in session.lines(steps):
            file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
    return path


class _Session:
    def __init__(self, seed: int, largest_result: int) -> None:
        self._chance = random.Random(seed)
        self._largest_result = largest_result
        self.id = self._uuid()
        self._time = 1_780_000_000.0 + 600 * seed
        self._parent: str | None = None
        self._context = 15_000

    def lines(self, steps: int) -> Iterator[Block]:
        for step in range(1, steps + 1):
            if step % STEPS_IN_A_TURN == 1:
                self._context = 15_000
                yield self._line("user", f"Find out why part {step} of the build is slow.")
            yield from self._step(f"toolu_{self._uuid()}", step)
            if step % STEPS_IN_A_TURN == 0 or step == steps:
                reply = {"type": "text", "text": f"Part {step} reads its settings once for each row."}
                yield from self._reply([reply], "end_turn")

    def _step(self, call: str, step: int) -> Iterator[Block]:
        (kind,) = self._chance.choices(list(SHARES), list(SHARES.values()))
        tool, arguments = {
            "source": ("Read", {"file_path": f"/work/app/module_{step}.py"}),
            "tests": ("Bash", {"command": f"cd /work && python -m pytest -v tests/part_{step} 2>&1"}),
            "base64": ("Bash", {"command": f"base64 assets/image_{step}.png"}),
            "cjk": ("Read", {"file_path": f"/work/docs/zh/page_{step}.md"}),
        }[kind]
        aside = {"type": "text", "text": "Next I will look at the part that this one depends on."}
        use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        yield from self._reply([aside, use], "tool_use")
        size = int(self._largest_result / 100 ** self._chance.random())
        stock = _stock(kind)
        start = self._chance.randrange(len(stock) - size)
        text = stock[start : start + size].decode("utf-8", "ignore")
        text += f"\n===== {size // 70} passed in 4.20s =====" if kind == "tests" else ""
        self._context += min(size // 4, 6000)
        yield self._line("user", [{"type": "tool_result", "tool_use_id": call, "content": text}])

    def _reply(self, blocks: list[Block], stop: str) -> Iterator[Block]:
        """Each block has a line of its own, which repeats the usage."""
        usage = {
            "input_tokens": 4,
            "cache_creation_input_tokens": 900,
            "cache_read_input_tokens": self._context,
            "cache_creation": {"ephemeral_5m_input_tokens": 900, "ephemeral_1h_input_tokens": 0},
            "output_tokens": self._chance.randrange(50, 400),
            "service_tier": "standard",
        }
        message = {"id": f"msg_{self._uuid()}", "model": "claude-sonnet-4-5-20250929", "stop_reason": stop}
        request = {"requestId": f"req_{self._uuid()}"}
        for block in blocks:
            yield self._line("assistant", [block], **message, usage=usage) | request

    def _line(self, role: str, content: str | list[Block], **message: Any) -> Block:
        self._time += 3 * self._chance.random()
        parent, self._parent = self._parent, self._uuid()
        return {
            "parentUuid": parent,
            "isSidechain": False,
            "cwd": "/work",
            "sessionId": self.id,
            "version": "2.1.0",
            "type": role,
            "message": {"role": role, "content": content, **message},
            "uuid": self._parent,
            "timestamp": datetime.fromtimestamp(self._time, UTC).isoformat("T", "milliseconds")[:-6] + "Z",
        }

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))


@cache
def _stock(kind: str) -> bytes:
    chance = random.Random(kind)
    if kind == "source":
        modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:100]
        return b"".join(path.read_bytes() for path in modules)
    if kind == "base64":
        return base64.encodebytes(chance.randbytes(2**20))
    if kind == "tests":
        rows = (
            f"tests/test_rows_{n // 40}.py::test_case_{n} PASSED    [{n // 200:3}%]" for n in range(20_000)
        )
    else:
        letters = [chr(code) for code in range(0x4E00, 0x5A00)]
        rows = ("".join(chance.choices(letters, k=chance.randrange(8, 60))) + "。" for _ in range(10_000))
    return "\n".join(rows).encode()
