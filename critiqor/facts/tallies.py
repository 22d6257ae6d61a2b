"""What the common test runners print: how many tests passed, failed and were skipped, and which failed."""

import re
from collections import Counter
from collections.abc import Iterator

from critiqor.lazy_regex import regex

EDGE = 6000
MOST_NAMES = 50

_MEANING = {
    word: meaning
    for meaning, words in {
        "passed": "passed passing pass succeeded",
        "failed": "failed failing fail failures failure errors error",
        "skipped": "skipped skips skip pending ignored todo deselected xfailed disabled",
        "total": "total tests test examples example runs run ran",
    }.items()
    for word in words.split()
}
_WORDS = "|".join(_MEANING)
_COUNT_FIRST = regex(rf"(?<![\w./])(\d{{1,7}}) (?:tests? (?=pass|fail|skip))?({_WORDS})\b")
_WORD_FIRST = regex(rf"(?<!expected )\b({_WORDS})(?:[:=] *| (?=\d+$))(\d{{1,7}})\b")
_SUMMARY = regex(
    r"^(?:[=\s]{0,80}(?:\d+ [a-z]+, )*\d+ (?:tests? )?(?:passed|failed|errors?|skipped|deselected|xfailed)\b"
    r"| *\d+ (?:passing|failing|pending)\b"  # mocha
    r"| *tests:? +\d"  # jest, vitest
    r"|(?:#|ℹ) (?:pass|fail|skipped|todo) \d"  # node --test, TAP
    r"|test result: "  # cargo
    r"|(?:\[\w+\] )?tests run: \d(?![^\n]*(?:time elapsed| - in ))"  # Maven's total, and not one class
    r"|\d+ tests? completed"  # Gradle
    r"|(?:passed|failed)! +- |test summary: "  # dotnet
    r"|\d+ (?:examples?|runs|tests?), \d"  # RSpec, minitest, ExUnit
    r"|ran \d+ tests? in |(?:failed|ok) \((?:failures|errors|skipped|expected)"  # unittest
    r")[^\n]{0,200}",
    re.MULTILINE,
)
_GO_VERDICT = regex(r"^ *--- (pass|fail|skip): ", re.MULTILINE)
_FAILING = regex(
    r"^(?:(?:FAILED|ERROR) (?!\()(\S+)|FAIL\t(\S+)|(?:FAIL|ERROR): (\w+ \(\S+\))| *--- FAIL: (\S+)"
    r"|test (\S+) \.\.\. FAILED| *[●✕×✖] (?!failing tests)([^\n]{1,200}?)(?: \([\d.]+ ?ms\))?$"
    r"| *FAIL +(\S+\.\w+[^\n]{0,200})"
    r"|not ok \d+ - ([^\n]{1,200})|rspec (\S+)| +Failed (\S+) \[|(\S+ > [^\n]{1,200}) FAILED$"
    r"|\[ERROR\] +(\w+\.\w+)[:( ])",
    re.MULTILINE,
)


def tally(output: str) -> Counter[str]:
    """Empty if the output holds no runner's summary."""
    text = output[-EDGE:].lower()
    counts: Counter[str] = Counter()
    for line in _SUMMARY.findall(text):
        for meaning, count in _counts(line.strip()):
            counts[meaning] += count
    counts = counts or Counter(_MEANING[verdict] for verdict in _GO_VERDICT.findall(text))
    if "total" in counts and "passed" not in counts:
        counts["passed"] = max(0, counts["total"] - counts["failed"] - counts["skipped"])
    return counts


def _counts(line: str) -> Iterator[tuple[str, int]]:
    labelled = [(word, count) for word, count in _WORD_FIRST.findall(line) if word != "tests"]
    pairs = labelled or [(word, count) for count, word in _COUNT_FIRST.findall(line)]
    return ((_MEANING[word], int(count)) for word, count in pairs)


def failing_tests(output: str) -> frozenset[str]:
    names = ["".join(groups) for groups in _FAILING.findall(output[-8 * EDGE :])]
    return frozenset(names[-MOST_NAMES:])
