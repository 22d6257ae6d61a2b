"""The rows of a case file, from JSON lines, JSON, YAML or CSV."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from critiqor.errors import CritiqorError
from critiqor.files import read_text
from critiqor.wording import excerpt

LONGEST_CELL = 64 * 2**20
LINES_BEFORE_HEADER = 20


class _TextLoader(yaml.BaseLoader):
    """Every value but null stays text, so that an answer such as `no` or `1.10` is judged as written."""


_TextLoader.add_implicit_resolver("null", re.compile(r"(?:null|~)\Z"), ["n", "~"])
_TextLoader.add_constructor("null", lambda loader, node: None)


def read_rows(path: Path, columns: set[str]) -> Iterator[tuple[str, Any]]:
    """Each with its place in the file. A table's header is known by the `columns` that it may have."""
    text = read_text(path).replace("\r", "\n")
    suffix = path.suffix.lower()
    try:
        if suffix in (".csv", ".tsv"):
            yield from _table(text, columns)
            return
        documents = _yaml(text) if suffix in (".yaml", ".yml") else list(_json(text))
    except (ValueError, RecursionError, csv.Error, yaml.YAMLError) as error:
        advice = "Cases are read from .jsonl, .json, .yaml and .csv files."
        raise CritiqorError(f"{path} cannot be read: {excerpt(str(error), 200)}. {advice}") from error
    rows = []
    for document in documents:
        found = document.get("cases", document) if isinstance(document, dict) else document
        rows += found if isinstance(found, list) else [found]
    yield from ((f"case {number}", row) for number, row in enumerate(rows, 1))


def _json(text: str) -> Iterator[Any]:
    decoder, position, starts = json.JSONDecoder(), 0, re.compile(r"[^\s\ufeff]")
    while start := starts.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def _yaml(text: str) -> list[Any]:
    if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
        raise ValueError("it uses an alias (*name), which can grow without limit; write the value out")
    return [document for document in yaml.load_all(text, _TextLoader) if document]


def _table(text: str, columns: set[str]) -> Iterator[tuple[str, dict[str, str]]]:
    csv.field_size_limit(LONGEST_CELL)
    lines = list(io.StringIO(text))
    header_line, delimiter, header = _header(lines, columns)
    if twice := [name for name, count in Counter(header).items() if count > 1 and name in columns]:
        raise ValueError(f"it has two columns named {twice[0]}; rename one")
    reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in reader:
        place = f"line {header_line + reader.line_num}"
        if any(map(str.strip, cells[len(header) :])):
            raise ValueError(f"{place} has more cells than the header; quote text with a {delimiter}")
        if any(map(str.strip, cells)) and [spelling(cell) for cell in cells] != header:
            yield place, {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _header(lines: list[str], columns: set[str]) -> tuple[int, str, list[str]]:
    """The first line with a `run` column or two known ones: a title or `sep=;` may stand above it."""
    for number, line in enumerate(lines[:LINES_BEFORE_HEADER], 1):
        for delimiter in ",;\t|":
            titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [spelling(title) for title in titles]
            if "run" in header or len(columns.intersection(header)) > 1:
                return number, delimiter, header
    raise ValueError("it has no header with the columns task and answer, or run")


def spelling(name: object) -> str:
    return re.sub(r"[\s-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name).strip())).lower()
