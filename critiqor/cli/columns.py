"""Rows of text as aligned lines. Rich takes a second over a few thousand rows, so it only measures here."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from critiqor.wording import printable

GAP = "  "
NARROWEST = 12


def screen_width() -> int | None:
    """None in a pipe, where one row stays one whole line."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def aligned(
    rows: Iterable[Sequence[object]], width: int | None = None, yielding: Sequence[int] = ()
) -> list[str]:
    """To fit `width`, the widest of the `yielding` columns are cut short. An empty column is left out."""
    columns = [[_on_one_line(str(cell)) for cell in column] for column in zip(*rows, strict=True)]
    widths = [max(map(width_of, column)) for column in columns]
    excess = sum(size + len(GAP) for size in widths if size) - len(GAP) - (width or sys.maxsize)
    for _ in range(excess if yielding else 0):
        widest = max(yielding, key=widths.__getitem__)
        widths[widest] -= widths[widest] > NARROWEST
    fitted = [
        [_fitted(cell, size) for cell in cells] for cells, size in zip(columns, widths, strict=True) if size
    ]
    return [GAP.join(row).rstrip() for row in zip(*fitted, strict=True)]


def cut(text: str, width: int) -> str:
    return _fitted(_on_one_line(text), width).rstrip()


def width_of(text: str) -> int:
    if text.isascii() or text.replace("…", "").isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _on_one_line(text: str) -> str:
    return text if text.isprintable() else printable(" ".join(text.split()))


def _fitted(text: str, width: int) -> str:
    if (size := width_of(text)) > width:
        text = text[: width - 1]
        while (size := width_of(text) + 1) > width:
            text = text[:-1]
        text += "…"
    return text + " " * (width - size)
