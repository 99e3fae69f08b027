"""A report as plain blocks, which the HTML and Word writers each lay out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from reassess_reports.render.charts.canvas import Chart
from reassess_reports.view import Row
from reassess_reports.wording import BLANK_CELLS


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
class Heading:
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


@dataclass(frozen=True)
class Fold:
    """Detail that a web page keeps folded until the reader opens it, or prints."""

    title: str
    blocks: Sequence["Block"]


Block = Finding | Text | Note | Heading | Bullets | Table | Figure | Fold
Blocks = Iterable[Block | None]


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]
    details: int | None = None
    """The number, from 1, of the appendix's section that has its details."""


@dataclass(frozen=True)
class Answer:
    headline: str
    detail: str = ""
    sureness: str = ""
    figure: Figure | None = None

    @property
    def finding(self) -> Finding:
        return Finding(self.headline, f"{self.detail} {self.sureness}".strip())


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


def present(blocks: Blocks) -> list[Block]:
    return [block for block in blocks if block is not None]


def table(
    caption: str, rows: Sequence[Row], columns: Mapping[str, Callable[[Row], object]]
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


def fold(title: str, *blocks: Block | None) -> Fold | None:
    return Fold(title, kept) if (kept := present(blocks)) else None
