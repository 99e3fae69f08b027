"""A report's figures as files, for slides and papers."""

import re
from collections.abc import Iterator
from pathlib import Path

from reassess_reports.document import Document, Figure


def write_figures(document: Document, folder: Path) -> None:
    """Only their owner can read them, since they show exact figures."""
    folder.mkdir(mode=0o700)
    for name, figure in _named(document):
        for suffix, image in {"svg": figure.chart.svg, "png": figure.chart.png}.items():
            (path := folder / f"{name}.{suffix}").touch(mode=0o600, exist_ok=False)
            path.write_bytes(image)


def _named(document: Document) -> Iterator[tuple[str, Figure]]:
    for question, answer in document.answers.items():
        if answer.figure:
            # A question quotes the scale's name, which has no place in a path.
            ours = re.sub("( on)? “.*”", "", question, flags=re.DOTALL)
            yield "-".join(["page-one", *re.findall("[a-z]+", ours.lower())]), answer.figure
    for section in (*document.sections, *document.appendix):
        figures = (block for block in section.blocks if isinstance(block, Figure))
        yield from ((f"{section.key}-{i}", figure) for i, figure in enumerate(figures, 1))
