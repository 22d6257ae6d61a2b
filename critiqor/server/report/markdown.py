"""The diagnosis as Markdown, for an issue or a chat."""

import re
from collections.abc import Iterator

from critiqor.diagnosis import Diagnosis, ReportedFinding
from critiqor.server.report import outline
from critiqor.wording import printable

_CODE = r"(?<!`)(?P<fence>`+)(?!`).+?(?<!`)(?P=fence)(?!`)"
# Markup anywhere, what would make a link or a mention, and what would open a list at the start of a line.
_MARKUP = r"[\\`*\[\]<>&|~#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]"
_CODE_OR_MARKUP = re.compile(f"{_CODE}|{_MARKUP}")
_LIST_NUMBER = re.compile(r"^(\d{1,9})([.)])")


def render_markdown(diagnosis: Diagnosis) -> str:
    return "\n\n".join(filter(None, _blocks(diagnosis))) + "\n"


def _blocks(diagnosis: Diagnosis) -> Iterator[str]:
    yield f"# {diagnosis.run_id}: {outline.verdict(diagnosis)}"
    yield from map(as_text, outline.opening(diagnosis))
    yield _list(outline.facts(diagnosis))
    for number, finding in enumerate(diagnosis.findings, 1):
        yield f"## {number}. {as_text(outline.heading(finding))}"
        yield as_text(finding.summary)
        yield _chain(finding)
        yield _list(outline.particulars(finding))


def _chain(finding: ReportedFinding) -> str:
    links = enumerate(finding.causal_chain, 1)
    return "\n".join(f"{number}. {as_text(link.text)} ({link.event})" for number, link in links)


def _list(lines: list[tuple[str, str]]) -> str:
    return "\n".join(f"- **{name}:** {as_text(text)}" for name, text in lines)


def as_text(text: str) -> str:
    """One line on which backticks mark code, and nothing else is markup."""
    line = " ".join(printable(text).split())
    escaped = _CODE_OR_MARKUP.sub(lambda found: found[0] if found["fence"] else f"\\{found[0]}", line)
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
