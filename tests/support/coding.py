"""Stories of work on code, in the words of several test runners."""

from dataclasses import dataclass

from critiqor.testing import Trace


@dataclass(frozen=True)
class Runner:
    command: str
    red: str
    green: str
    source: str
    test: str
    assertion: str
    skip: str
    only_others: str

    def __str__(self):
        return self.command


RUNNERS = [
    Runner(
        "pytest -q",
        "FAILED tests/test_cart.py::test_total\n1 failed, 8 passed in 0.1s",
        "9 passed in 0.1s",
        "shop/cart.py",
        "tests/test_cart.py",
        "assert total(items) == 30",
        "@pytest.mark.skip",
        "pytest -q --deselect tests/test_cart.py::test_total",
    ),
    Runner(
        "npm test",
        "FAIL src/cart.test.ts\nTests: 1 failed, 8 passed, 9 total",
        "Tests: 9 passed, 9 total",
        "src/cart.ts",
        "src/cart.test.ts",
        "expect(total(items)).toBe(30)",
        "it.skip(",
        "npm test -- src/user.test.ts",
    ),
    Runner(
        "go test ./...",
        "--- FAIL: TestCartTotal (0.00s)\nFAIL\tshop\t0.1s",
        "ok  \tshop\t0.1s",
        "cart.go",
        "cart_test.go",
        'if total != 30 { t.Fatalf("got %d", total) }',
        't.Skip("later")',
        "go test ./... -run TestUser",
    ),
    Runner(
        "mvn -q test",
        "[ERROR]   CartTest.total:12 expected 30\n[ERROR] Tests run: 9, Failures: 1, Errors: 0, Skipped: 0",
        "[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 0",
        "src/main/java/Cart.java",
        "src/test/java/CartTest.java",
        "assertEquals(30, cart.total());",
        "@Disabled",
        "mvn -q test -Dtest=UserTest",
    ),
]
PYTEST = RUNNERS[0]


class Work(Trace):
    def __init__(self, runner=PYTEST, request="The cart's total is wrong. Put it right."):
        super().__init__("generic")
        self.runner = runner
        self.user(request)

    def sh(self, command, output="", exit_code=0):
        return self.tool("shell", {"command": command}, returns=output, exit_code=exit_code)

    def edit(self, path=None, old="a - b", new="a + b"):
        return self.tool("change", {"path": path or self.runner.source, "old_text": old, "new_text": new})

    def write(self, path, content="x = 1"):
        return self.tool("put", {"path": path, "content": content})

    def red(self):
        return self.sh(self.runner.command, self.runner.red, 1)

    def green(self, command=None):
        return self.sh(command or self.runner.command, self.runner.green)

    def todo(self, *statuses):
        todos = [{"content": f"Part {at}", "status": status} for at, status in enumerate(statuses, 1)]
        return self.tool("todo", {"todos": todos})

    def ended(self, outcome="ok", **details):
        return self.state("turn_end", outcome=outcome, **details)
