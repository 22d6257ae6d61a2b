import pytest

from tests.facts.steps import ran

MAVEN = """[ERROR] Tests run: 4, Failures: 1, Errors: 1, Skipped: 1, Time elapsed: 0.1 s - in CartTest
[ERROR]   CartTest.total:12 expected 3
[ERROR] Tests run: 10, Failures: 1, Errors: 1, Skipped: 1"""
CARGO = """test cart::total ... FAILED
test result: FAILED. 4 passed; 2 failed; 1 ignored; 0 measured; 0 filtered out
test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out"""
GO = (
    "--- PASS: TestA (0s)\n" * 7
    + "--- FAIL: TestTotal (0s)\n--- FAIL: TestB (0s)\n--- SKIP: TestC (0s)\nFAIL"
)


@pytest.mark.parametrize(
    ("command", "output", "failing"),
    [
        (
            "pytest",
            "FAILED a.py::total - no\n=== 1 failed, 7 passed, 1 skipped, 1 error in 1s ===",
            "a.py::total",
        ),
        (
            "python -m unittest",
            "FAIL: total (a.T)\nRan 10 tests in 0.1s\n\nFAILED (failures=1, errors=1, skipped=1)",
            "total (a.T)",
        ),
        (
            "npx jest",
            "  ● total\nTest Suites: 1 failed, 1 total\nTests:  2 failed, 1 skipped, 7 passed, 10 total",
            "total",
        ),
        (
            "npx vitest run",
            " × total\n Test Files  1 failed (1)\n  Tests  2 failed | 7 passed | 1 skipped (10)",
            "total",
        ),
        ("npm test", "  7 passing (9ms)\n  1 pending\n  2 failing", None),
        ("node --test", "not ok 3 - total\n# tests 10\n# pass 7\n# fail 2\n# skipped 1", "total"),
        ("go test -v ./...", GO, "TestTotal"),
        ("cargo test", CARGO, "cart::total"),
        ("mvn test", MAVEN, "CartTest.total"),
        (
            "./gradlew test",
            "CartTest > total FAILED\n10 tests completed, 2 failed, 1 skipped",
            "CartTest > total",
        ),
        (
            "dotnet test",
            "  Failed Cart.Total [3 ms]\nFailed!  - Failed:   2, Passed:   7, Skipped:   1, Total:  10",
            "Cart.Total",
        ),
        (
            "rspec",
            "10 examples, 2 failures, 1 pending\nrspec ./spec/a_spec.rb:4 # total",
            "./spec/a_spec.rb:4",
        ),
        ("rake test", "10 runs, 31 assertions, 1 failures, 1 errors, 1 skips", None),
        ("make test | tail -1", "2 failed, 7 passed, 1 skipped in 3s", None),
    ],
)
def test_each_runner_is_read_whatever_it_exits_with(command, output, failing):
    check = ran(command, output).check
    assert (check.result, check.passed, check.failed, check.skipped) == ("failed", 7, 2, 1)
    assert failing in check.failing if failing else not check.failing


@pytest.mark.parametrize(
    ("command", "output", "code", "result"),
    [
        ("pytest", "7 passed in 1s", 0, "passed"),
        ("go test ./...", "ok  \tshop\t0.1s", 0, "passed"),
        ("pytest && git push", "7 passed in 1s\nerror: failed to push some refs", 1, "passed"),
        ("pytest", "no tests ran in 0.01s", 5, "not_run"),
        ("python -m unittest", "Ran 0 tests in 0.0s\n\nOK", 0, "not_run"),
        ("python -m pytest", "/usr/bin/python: No module named pytest", 1, "not_run"),
        ("npm test", 'npm error Missing script: "test"', 1, "not_run"),
        ("mypy .", "Found 1 error in 1 file", 1, "failed"),
    ],
)
def test_a_check_that_could_not_run_neither_passed_nor_failed(command, output, code, result):
    assert ran(command, output, code).check.result == result


@pytest.mark.parametrize(
    ("later", "covers"),
    [
        ("pytest", True),
        ("python -m pytest -q tests/", True),
        ("pytest tests/test_a.py", True),
        ("pytest tests/test_a.py::test_total", True),
        ("pytest tests/test_b.py", False),
        ("pytest -k 'not total'", False),
        ("pytest --deselect tests/test_a.py::test_total", False),
        ("ruff check .", False),
    ],
)
def test_a_check_covers_a_failed_one_if_it_asks_the_same_again(later, covers):
    failed = ran("pytest", "FAILED tests/test_a.py::test_total\n1 failed, 9 passed", 1).check
    assert ran(later).check.covers(failed) == covers
