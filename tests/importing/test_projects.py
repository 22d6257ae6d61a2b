"""Each agent's log names the project, and `diagnose` on many logs prints those that need a look."""

from tests.importing.logs import ClaudeLines, diagnosed, openai_chat, write_json, write_lines
from tests.support.program import critiqor


def test_a_claude_code_session_belongs_to_the_folder_that_it_started_in(store, tmp_path):
    lines = (
        ClaudeLines(cwd="/home/ada/shop").user("Hi").user("Go on", cwd="/home/ada/shop/src").says("Hello.")
    )
    (diagnosis,) = diagnosed(store, write_lines(tmp_path / "s1.jsonl", lines.lines))
    assert diagnosis.directory == "/home/ada/shop"


def test_an_openclaw_session_belongs_to_its_workspace(store, tmp_path):
    lines = [
        {"type": "session", "id": "s1", "cwd": "/home/ada/workspace"},
        {"type": "message", "message": {"role": "user", "content": "Hi"}},
    ]
    (diagnosis,) = diagnosed(store, write_lines(tmp_path / "s1.jsonl", lines))
    assert diagnosis.directory == "/home/ada/workspace"


def test_of_many_runs_only_those_that_need_a_look_are_printed(tmp_path):
    for task, failures in (("Greet", 0), ("Loop", 8), ("Wave", 0)):
        write_json(tmp_path / "logs" / f"{task}.json", openai_chat(task, failures))
    printed = critiqor("diagnose", "logs", cwd=tmp_path).stdout
    assert [line for line in printed.splitlines() if "Task:" in line] == ["  Task: Loop"]
    assert "3 runs diagnosed, and 1 needs a look. The rest: 2 answered." in printed
    assert len(critiqor("diagnose", "logs", "--json", cwd=tmp_path).stdout.splitlines()) == 3
    assert "Task: Wave" in critiqor("diagnose", "logs/Wave.json", cwd=tmp_path).stdout
