"""The gate's outcome in the formats that CI systems show."""

import re
from xml.etree import ElementTree

from critiqor.history.checks import PolicyResult, Verdict
from critiqor.wording import printable

LABELS: dict[Verdict, str] = {"pass": "PASS", "fail": "FAIL", "cannot_tell": "CANNOT TELL"}

_JUNIT_TAGS = {"fail": "failure", "cannot_tell": "error"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~!#@$:]")


def junit(result: PolicyResult) -> str:
    verdicts = [check.verdict for check in result.checks]
    counts = {
        "tests": len(verdicts),
        "failures": verdicts.count("fail"),
        "errors": verdicts.count("cannot_tell"),
    }
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites, "testsuite", {k: str(n) for k, n in counts.items()}, name="critiqor"
    )
    for check in result.checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname=_line(check.subject), name=_line(check.rule)
        )
        if tag := _JUNIT_TAGS.get(check.verdict):
            problem = ElementTree.SubElement(case, tag, message=_line(check.reason))
            problem.text = "\n".join(map(_line, check.details))
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(suites, encoding="unicode")}\n'


def markdown(result: PolicyResult) -> str:
    lines = [
        f"### Critiqor check: {LABELS[result.verdict]}",
        "",
        "| result | evaluation | why |",
        "|---|---|---|",
    ]
    for check in sorted(result.checks, key=lambda check: check.verdict == "pass"):
        why = "<br>".join(map(_cell, (check.reason, *check.details)))
        lines.append(f"| {LABELS[check.verdict]} | {_cell(check.subject)} | {why} |")
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _line(text))


def _line(text: str) -> str:
    """On one line, and without the characters that XML cannot hold."""
    return printable(" ".join(text.split())).replace("\ufffe", "").replace("\uffff", "")
