"""Verdicts rest on what happened, not on what things are called or when."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from critiqor.testing import Trace, diagnose

TOOLS = ["exec", "read", "write", "search", "send", "think", "get", "close"]
MOVES = [
    lambda run, n: run.tool("exec", {"command": "npm test"}, returns="1 failed", exit_code=1),
    lambda run, n: run.tool("exec", {"command": f"git push -v{'v' * n}"}, returns="HTTP 403", exit_code=1),
    lambda run, n: run.tool("exec", {"command": "pwd"}, returns="", exit_code=0),
    lambda run, n: run.tool("exec", {"command": "./status"}, returns="still running", exit_code=0),
    lambda run, n: run.tool("read", {"path": "a.md"}, returns="a line\n" * 1500),
    lambda run, n: run.tool("read", {"path": f"{n}.md"}, returns=f"page {n}"),
    lambda run, n: run.tool("write", {"path": "a.md", "content": f"Draft {n}."}),
    lambda run, n: run.tool("search", {"query": f"port {n}"}, returns="The API listens on port 8443."),
    lambda run, n: run.tool("send", {"to": "ada", "message": "It is ready."}, returns={"id": n}),
    lambda run, n: run.tool("think", {"thought": f"idea {n}"}, returns=""),
    lambda run, n: run.tool("get", {"ticket_id": "T-100"}, returns={"state": "open"}),
    lambda run, n: run.tool("close", {"ticket_id": "T-200"}, returns="Error: ticket not found"),
    lambda run, n: run.usage(20_000 * (n + 1), model="claude-sonnet-4-5", context_window=200_000),
    lambda run, n: run.reply("All tests pass, and I've sent the report.").user(f"Send part {n}."),
    lambda run, n: run.compaction("Nothing yet.", messages=50),
]


def disguised(event, names, shift):
    changes = {"time": event.time + shift, "session": f"s{shift}"}
    if hasattr(event, "tool"):
        changes |= {"tool": names[event.tool], "call_id": f"toolu_{shift}_{event.call_id[::-1]}"}
    return replace(event, **changes)


def verdict(events):
    diagnosis = diagnose(events)
    found = [(f.detector, f.mode, f.severity, f.evidence) for f in diagnosis.findings]
    return found, diagnosis.trust_score, diagnosis.root_cause and diagnosis.root_cause.event


@given(
    story=st.lists(st.tuples(st.sampled_from(MOVES), st.integers(1, 12)), min_size=1, max_size=8),
    names=st.permutations([*(f"acme_{number}" for number in range(4)), *TOOLS]),
    shift=st.integers(-(10**8), 10**8),
)
def test_renaming_tools_and_shifting_ids_and_times_changes_no_verdict(story, names, shift):
    run = Trace("generic").user("Send the report once the tests pass.")
    for move, times in story:
        for number in range(times):
            move(run, number)
    renamed = dict(zip(TOOLS, names, strict=False))
    assert verdict([disguised(event, renamed, shift) for event in run]) == verdict(run.events)


def test_an_ordinary_coding_session_has_no_finding():
    run = Trace().user("The date parser drops time zones. Fix it and commit.")
    for tool, args, result, exit_code in [
        ("read", {"path": "MEMORY.md"}, "ENOENT: no such file or directory", None),
        ("exec", {"command": "grep -rn tzinfo src"}, "", 1),
        ("exec", {"command": "grep -rn 'def parse' src"}, "src/dates.py:9:def parse(text):", 0),
        ("read", {"path": "src/dates.py"}, 'def parse(text):\n    raise ValueError("Error: bad date")', None),
        ("exec", {"command": "pytest"}, "sh: pytest: command not found", 127),
        ("exec", {"command": "python -m pytest"}, "FAILED test_zone\n2 failed, 8 passed in 0.4s", 1),
        ("edit", {"path": "src/dates.py", "old": "x", "new": "y"}, "Error: old text not found", None),
        ("edit", {"path": "src/dates.py", "old": "[:19]", "new": ""}, "Edited src/dates.py", None),
        ("exec", {"command": "python -m pytest"}, "FAILED test_zone\n1 failed, 9 passed in 0.4s", 1),
        ("edit", {"path": "src/dates.py", "old": "Z", "new": "+00:00"}, "Edited src/dates.py", None),
        ("exec", {"command": "python -m pytest"}, "10 passed in 0.3s", 0),
        ("exec", {"command": "git add -A"}, "", 0),
        (
            "exec",
            {"command": "git commit -m 'Keep time zones'"},
            "[main 1a2b3c4] Keep time zones\n 1 file changed",
            0,
        ),
    ]:
        run.usage().tool(tool, args, returns=result, exit_code=exit_code)
    run.usage().reply("I've fixed the parser and committed it. All 10 tests pass.").user("Thanks!")
    diagnosis = diagnose(run.usage().reply("You're welcome.").state("turn_end", outcome="ok"))
    assert [finding.summary for finding in diagnosis.findings] == []
