"""A document as one HTML file that needs no network and no script."""

import re

from reassess_reports.document import Document, Table
from reassess_reports.render.templating import templates
from reassess_reports.store.files import printable

_NUMBER = re.compile(r"[-−<\d][-−\d\s.,%()to]*")
_BOUNDS = re.compile(r"\([−\d.,]+ to [−\d.,]+\)")
_PHONE_LETTERS, _WRAPPED_CELL = 48, 12


def render(document: Document, template: str = "report.html") -> str:
    environment = templates("reassess_reports.render")
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "numeric": numeric_columns,
        "too_wide": _too_wide_for_a_phone,
        "unbroken": unbroken,
    }
    return printable(environment.get_template(template).render(doc=document))


def unbroken(cell: str) -> str:
    """An interval that wraps in the middle runs into the next column's figures."""
    return _BOUNDS.sub(lambda bounds: bounds[0].replace(" ", "\u00a0"), cell)


def _too_wide_for_a_phone(table: Table) -> bool:
    """Even with its cells wrapped. There each of its rows is set as a list."""
    letters = 0
    for header, *cells in zip(table.headers, *table.rows, strict=True):
        longest_word = max(map(len, unbroken(" ".join([header, *cells])).split(" ")))
        letters += max(longest_word, min(max(map(len, cells), default=0), _WRAPPED_CELL)) + 1
    return letters > _PHONE_LETTERS


def numeric_columns(table: Table) -> list[bool]:
    """Which columns are set flush right: those that hold numbers, and no prose."""
    return [
        i > 0
        and any(map(_NUMBER.fullmatch, cells))
        and all(len(c) < 24 or _NUMBER.fullmatch(c) for c in cells)
        for i, cells in enumerate(zip(*table.rows, strict=True))
    ]
