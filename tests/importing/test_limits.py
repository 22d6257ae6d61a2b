import gzip
import json
import resource

from tests.importing.logs import openai_chat, write_lines
from tests.support.program import critiqor


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def test_past_each_limit_the_refusal_fits_under_a_memory_cap_and_the_good_log_is_read(tmp_path):
    def bomb(start, filler, mebibytes):
        return gzip.compress(start) + gzip.compress(filler * 2**20) * mebibytes

    refused = {
        "deep.json": (b'{"messages":' + b"[" * 200_000, "nested too deeply"),
        "blank.jsonl.gz": (bomb(b"", b"\n", 200), "expands to over"),
        "empty.json.gz": (bomb(b"[", b"{},", 20), "next to nothing in them"),
    }
    for name, (content, _) in refused.items():
        (tmp_path / name).write_bytes(content)
    with write_lines(tmp_path / "good.jsonl", openai_chat(failures=2)).open("ab") as good:
        good.write(b'{"content": [' + b"[]," * 2**21 + b"[]]}\n")
    done = critiqor("diagnose", "--json", *refused, "good.jsonl", cwd=tmp_path, preexec_fn=cap_memory)
    assert done.returncode == 2, done.stderr
    metrics = json.loads(done.stdout)["metrics"]
    assert (metrics["tool_calls"], metrics["unreadable_lines"]) == (2, 1)
    assert [name for name, (_, reason) in refused.items() if reason not in done.stderr] == []
