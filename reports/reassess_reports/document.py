"""A report as plain blocks, which the HTML and Word writers each lay out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from reassess_reports.render.charts.canvas import Chart
from reassess_reports.wording import BLANK_CELLS, NONE

T = TypeVar("T")


@dataclass(frozen=True)
class Finding:
    """The answer that a section leads with. Its headline must make sense alone."""

    headline: str
    detail: str = ""


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Figure:
    chart: Chart
    caption: str
    alt: str


Block = Finding | Text | Note | Bullets | Table | Figure
Blocks = Iterable[Block | None]


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]
    more: Sequence[str] = ()
    """The workbook's tables that hold the rest of its subject."""


@dataclass(frozen=True)
class Answer:
    headline: str
    detail: str = ""
    sureness: str = ""
    figure: Figure | None = None
    next_step: str = ""


@dataclass(frozen=True)
class Document:
    title: str
    logo: bytes | None
    scope: str
    answers: Mapping[str, Answer]
    footnotes: Sequence[str]
    sections: Sequence[Section]
    appendix: Sequence[Section] = ()
    warnings: Sequence[str] = ()
    """About the data. They come before any answer."""
    audience: str = ""
    """Who may see it."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The files beside it: each one's name, and what it holds."""
    glossary: Mapping[str, str] = field(default_factory=dict)


def present(blocks: Blocks) -> list[Block]:
    return [block for block in blocks if block is not None]


def table(
    caption: str, rows: Sequence[T], columns: Mapping[str, Callable[[T], object]]
) -> Table | None:
    """Its cells come from one function for each column. A column of blanks is left out, and a
    table that has only its first column left is None."""
    cells = {header: [str(cell(row)) for row in rows] for header, cell in columns.items()}
    kept = {header: texts for header, texts in cells.items() if {*texts} - BLANK_CELLS}
    if len(kept) < 2:
        return None
    return Table(
        caption.strip(), list(kept), [list(row) for row in zip(*kept.values(), strict=True)]
    )


def across(
    caption: str,
    rows: Sequence[T],
    down: tuple[str, Callable[[T], str]],
    header: Callable[[T], str],
    cell: Callable[[T], str],
) -> Table | None:
    """A cross-table: a line for each value of `down`, and a column for each `header`."""
    title, line = down
    cells = {(line(row), header(row)): cell(row) for row in rows}

    def under(column: str, name: str) -> str:
        return cells.get((name, column), NONE)

    columns: dict[str, Callable[[str], str]] = {name: partial(under, name) for _, name in cells}
    return table(caption, list(dict.fromkeys(map(line, rows))), {title: str} | columns)
