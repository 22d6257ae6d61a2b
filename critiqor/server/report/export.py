"""A run in the format that was asked for."""

from pathlib import Path
from typing import Literal

from critiqor.errors import CritiqorError
from critiqor.files import write_atomically
from critiqor.runs.folder import RunFolder
from critiqor.runs.store import RunStore
from critiqor.server.report.contents import report_of
from critiqor.server.report.html import render_html
from critiqor.server.report.markdown import render_markdown
from critiqor.server.report.redaction import diagnosis_without_content, report_without_content
from critiqor.server.report.subject import diagnosis_json, diagnosis_so_far
from critiqor.settings import Settings

Format = Literal["html", "markdown", "json"]

_FORMATS: dict[str, Format] = {".md": "markdown", ".markdown": "markdown", ".json": "json"}


def export(folder: RunFolder, settings: Settings, form: Format, *, content: bool = True) -> str:
    diagnosis = diagnosis_so_far(folder, settings)
    if form == "html":
        report = report_of(folder, diagnosis)
        return render_html(report if content else report_without_content(report))
    if not content:
        diagnosis = diagnosis_without_content(diagnosis)
    return render_markdown(diagnosis) if form == "markdown" else diagnosis_json(diagnosis)


def format_for(path: Path | None) -> Format:
    return _FORMATS.get(path.suffix.lower(), "html") if path else "html"


def save(text: str, path: Path, store: RunStore) -> None:
    target = path.resolve()
    if not target.parent.is_dir():
        raise CritiqorError(f"There is no folder {path.parent}. Make it, or choose another --output.")
    if (
        target.is_file()
        and target.is_relative_to(store.root.resolve())
        and target.suffix in (".json", ".jsonl")
    ):
        raise CritiqorError(f"{path} is part of a stored run. Choose another --output.")
    if path.exists() and not path.is_file():
        path.write_text(text, "utf-8", "replace")  # a pipe or a device must not be replaced
    else:
        write_atomically(target, text)
