import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.agent import Profile
from critiqor.detector import Step, ToolCallEvent, ToolOutputEvent
from critiqor.testing import Trace, findings
from tests.facts.steps import called, ran

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** Delete File: b.py\n*** End Patch"
DIFF = "--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-old\n+new"


def told(step):
    return "; ".join(" ".join([action.check or action.kind, *action.paths]) for action in step.actions)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat tests/test_a.py", "read tests/test_a.py"),
        ("nl -ba a.py | sed -n '1,20p'", "read a.py; read"),
        ("head -n 20 'my notes.txt'", "read my notes.txt"),
        ("grep -rn -A 3 'a|b && c' src tests || true", "search src tests"),
        ("find src -name '*.py'", "search src"),
        ("echo 'rm -rf x; pytest'", "read"),
        ("which pytest && pytest --version", "read; read"),
        ("git --no-pager diff -- a.py", "read a.py"),
        ("sed -i 's/a/b/' a.py b.py", "edit a.py b.py"),
        ("perl -pi -e 's/a/b/' a.py", "edit a.py"),
        ("cd src && cat > a.py <<'EOF'\npytest\nEOF", "edit src/a.py"),
        ("cat <<EOF > a.py && python a.py\nx\nEOF", "edit a.py; run a.py"),
        ("(cd web && echo x >> a.js); echo y > b.js", "edit web/a.js; edit b.js"),
        ("echo x | sudo tee -a /etc/hosts", "read; edit /etc/hosts"),
        (f"apply_patch <<'EOF'\n{PATCH}\nEOF", "edit a.py; delete b.py"),
        (f"git apply <<'EOF'\n{DIFF}\nEOF", "edit src/a.py"),
        ("python - <<'EOF'\np = Path('a.py')\np.write_text(p.read_text().upper())\nEOF", "edit a.py"),
        ("python -c \"open('out.csv', 'w').write('x')\"", "edit out.csv; run"),
        ("python -c 'print(open(\"a.py\").read())'", "run"),
        ("./job.sh > out.log 2>&1", "run job.sh; edit out.log"),
        ("./job.sh 2> err.log > /dev/null", "run job.sh"),
        ("mv a.py b.py", "delete a.py; edit b.py"),
        ("rm -rf build dist", "delete build dist"),
        ("git reset --hard HEAD~1", "revert"),
        ("git checkout -- a.py", "revert a.py"),
        ("git checkout -b release/1.2", "setup"),
        ("git restore --staged a.py", "setup"),
        ("git clean -nfd", "setup"),
        ("git commit -m 'test the deploy' && git push", "setup; deliver"),
        ("netlify deploy --prod", "deliver"),
        ("pip3 install pytest", "setup"),
        ("npm install --save-dev jest", "setup"),
        ("npm ci", "setup"),
        ("curl -s localhost/health", "fetch"),
        ("curl -X POST -d x localhost", "run"),
        ("CI=1 timeout 60 uv run --with x python -m pytest -q tests/a.py::b", "tests tests/a.py"),
        ("bash -lc 'cd api && go test ./...'", "tests"),
        ("sh <<'EOF'\ncargo test\nEOF", "tests"),
        ("npx vitest run", "tests"),
        ("pnpm run test:unit", "tests"),
        ("bundle exec rspec spec/a_spec.rb", "tests spec/a_spec.rb"),
        ("./gradlew clean test", "tests"),
        ("mvn -q verify", "tests"),
        ("dotnet test", "tests"),
        ("make -j4 check", "tests"),
        ("python tests/runtests.py forms", "tests tests/runtests.py"),
        ("python manage.py test", "tests"),
        ("python latest_prices.py", "run latest_prices.py"),
        ("npx tsc --noEmit && npm run lint && make", "types; style; build"),
        ("cargo run --release", "run"),
        ("cargo build --release", "build"),
        ("sleep 5", "wait"),
        ("./export --all", "run export"),
        ("./tool --version", "read"),
        ("chmod +x run.sh", "setup run.sh"),
        ("git grep -n total src", "search src"),
        ("aws s3api get-bucket-policy --bucket b", "fetch"),
        ("python scripts/build_report.py", "run scripts/build_report.py"),
        ("gcc -x c main.c -o main", "build main.c"),
    ],
)
def test_a_command_is_known_by_what_it_runs(command, expected):
    assert told(ran(command)) == expected


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"command": ["bash", "-lc", "rg old_name src"]}, "search src"),
        ({"cmd": ["cat", "my notes.txt"]}, "read my notes.txt"),
        ({"command": ["apply_patch", PATCH]}, "edit a.py; delete b.py"),
        ({"command": PATCH}, "edit a.py; delete b.py"),
        ({"input": PATCH}, "edit a.py; delete b.py"),
        (PATCH, "edit a.py; delete b.py"),
        ({"file_path": "a.py", "old_string": "x", "new_string": ""}, "edit a.py"),
        ({"command": "view", "path": "a.py"}, "read a.py"),
        ({"command": "create", "path": "a.py", "file_text": "x"}, "edit a.py"),
        ({"pattern": "x", "path": "src"}, "search src"),
        ({"url": "http://a"}, "fetch"),
        ({"to": "ada", "message": "Hi"}, "send"),
        ({"todos": [{"content": "x", "status": "pending"}]}, "plan"),
        ({"order_id": 7}, "unknown"),
    ],
)
def test_any_other_call_is_known_by_its_arguments(args, expected):
    assert told(called(args)) == expected


def test_the_profile_has_the_last_word_on_its_own_tools():
    class Known(Profile):
        tools = {"drop": "delete"}  # noqa: RUF012

    step = Step(ToolCallEvent(tool="drop", args={"path": "a.py"}), ToolOutputEvent(), Known())
    assert told(step) == "delete a.py"


@pytest.mark.parametrize(
    "args",
    [
        {"path": "a.py", "edits": [{"oldText": "old", "newText": "new"}]},
        {"command": "sed -i 's/old/new/g' a.py"},
        {"command": f"patch -p1 <<'EOF'\n{DIFF}\nEOF"},
        {"patch": PATCH},
    ],
)
def test_an_edit_shows_what_it_takes_out_and_puts_in(args):
    edit = called(args).actions[0]
    assert (edit.removed, edit.added) == ("old", "new")


def test_a_search_in_a_list_of_arguments_that_finds_nothing_is_no_failure():
    run = (
        Trace().user("Rename it.").tool("shell", {"command": ["bash", "-lc", "rg old_name src"]}, exit_code=1)
    )
    assert findings(run.reply("Done. Nothing uses the old name.")) == []


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (ran("pytest", "sh: pytest: command not found", 127), "never_ran"),
        (ran("cat a", "cat: a: No such file or directory", 1), "not_found"),
        (ran("./a", "sh: ./a: Permission denied", 126), "denied"),
        (called({"url": "a"}, "HTTP 503 Service Unavailable"), "transient"),
        (called({"id": 1}, "Error: `name` is required"), "bad_arguments"),
        (ran("./a", "KeyError: 7", 1), "other"),
        (ran("./a", "fine"), None),
    ],
)
def test_a_failure_has_a_kind(step, fault):
    assert step.fault == fault


PIECES = [
    *[
        "cd",
        "sed",
        "-i",
        "git",
        "checkout",
        "--",
        "python",
        "-m",
        "-c",
        "-",
        "bash",
        "-lc",
        "uv",
        "run",
        "find",
        "-exec",
        "cp",
        "mv",
        "grep",
        "-e",
        "make",
        "npm",
        "test",
        "a.py",
    ],
    *["&&", "|", ";", ">", "<<E\n", "\nE\n", "<<<", "'", '"', "$(", "(", ")", "''", "\\", "\ud800", "\0"],
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8), max_size=20))
def test_any_text_can_be_read_as_a_command(scripts):
    for pieces in scripts:
        step = ran(" ".join(pieces))
        assert len(step.checks) <= len(step.actions)


def test_a_script_that_nests_without_end_is_read_as_far_as_the_limit():
    assert len(ran("( " * 5000 + "ls" + " )" * 5000).actions) <= 1
    assert told(ran(" && ".join(["rm a"] * 3000))).startswith("delete a")
