"""A document as a Word file, with real tables.

python-docx makes the package, its styles and its pictures. Paragraphs and tables are written as
XML and parsed once, because its objects take a millisecond for each cell.
"""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.shape import CT_Inline
from docx.shared import Inches, Pt, RGBColor

from reassess_reports import document as blocks
from reassess_reports.render.html import numeric_columns
from reassess_reports.store.files import printable

_TEXT_WIDTH, _WIDEST_LETTER = 9936, 158
"""In twentieths of a point."""
_BOLD, _SMALL = "<w:b/>", '<w:sz w:val="18"/>'
_KEEP, _NEW_PAGE, _RIGHT = "<w:keepNext/>", "<w:pageBreakBefore/>", '<w:jc w:val="right"/>'
_TIGHT = '<w:spacing w:after="20"/>'


def write_word(document: blocks.Document, path: Path) -> None:
    file = _styled()
    file.core_properties.title = printable(document.title)[:255]
    pictures = _Pictures(file)
    content = "".join([*_page_one(document, pictures), *_sections(document, pictures)])
    body = parse_xml(f"<w:body {nsdecls('w')}>{content}</w:body>")
    body.append(file.element.body.sectPr)
    file.element.replace(file.element.body, body)
    file.save(str(path))


def _styled() -> Any:
    file: Any = docx.Document()
    file.core_properties.author = file.core_properties.comments = ""
    page = file.sections[0]
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(0.8)
    normal, caption = file.styles["Normal"], file.styles["Caption"]
    normal.font.name, normal.font.size = "Arial", Pt(9.5)
    normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = Pt(5), 1.0
    caption.font.bold, caption.font.color.rgb = False, RGBColor(0x52, 0x5B, 0x64)
    caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(5), Pt(3)
    file.styles["Title"].font.size = Pt(20)
    for name in ("Title", "Heading 1", "Heading 2", "Heading 3", "Heading 4"):
        file.styles[name].font.color.rgb = RGBColor(0x0B, 0x5D, 0x94)
    return file


class _Pictures:
    """Adds images to the file, and numbers them as Word requires."""

    def __init__(self, file: Any) -> None:
        self.part, self.count = file.part, 0

    def add(self, png: bytes, alt: str, **size: Inches) -> str:
        self.count += 1
        link, image = self.part.get_or_add_image(BytesIO(png))
        inline = CT_Inline.new_pic_inline(
            self.count, link, image.filename, *image.scaled_dimensions(**size)
        )
        inline.docPr.set("descr", printable(alt))
        return f"<w:p><w:pPr>{_KEEP}</w:pPr><w:r><w:drawing>{inline.xml}</w:drawing></w:r></w:p>"


def _run(text: str, look: str = "") -> str:
    safe = escape(printable(text), quote=False)
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{safe}</w:t></w:r>'


def _paragraph(text: str, style: str = "", layout: str = "", look: str = "") -> str:
    named = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{named}{layout}</w:pPr>{_run(text, look)}</w:p>"


def _page_one(document: blocks.Document, pictures: _Pictures) -> Iterator[str]:
    yield _paragraph(document.audience, "Caption")
    if document.logo:
        yield pictures.add(document.logo, "The agency's logo", height=Inches(0.45))
    yield _paragraph(document.title, "Title")
    yield _paragraph(document.scope)
    yield from (_paragraph(f"Check the data. {text}", "Quote") for text in document.warnings)
    cards = ["".join(_card(*asked, pictures)) for asked in document.answers.items()]
    # Of an odd number of questions, the first has a row to itself.
    rows = [_cell(cards.pop(0), _TEXT_WIDTH, '<w:gridSpan w:val="2"/>')] if len(cards) % 2 else []
    halves = [_cell(card, _TEXT_WIDTH // 2) for card in cards]
    rows += map("".join, zip(halves[::2], halves[1::2], strict=True))
    yield _grid("TableGrid", [_TEXT_WIDTH // 2] * 2, rows)
    yield from (_paragraph(footnote, "Caption") for footnote in document.footnotes)


def _card(question: str, answer: blocks.Answer, pictures: _Pictures) -> Iterator[str]:
    yield _paragraph(question, "Heading3")
    yield _paragraph(answer.headline, look=_BOLD)
    if answer.detail:
        yield _paragraph(answer.detail)
    if answer.figure:
        yield pictures.add(answer.figure.chart.png, answer.figure.alt, width=Inches(2.6))
    if answer.sureness:
        yield _paragraph(f"How sure? {answer.sureness}", "Caption")
    if answer.next_step:
        yield f"<w:p>{_run('Next step. ', _BOLD)}{_run(answer.next_step)}</w:p>"


def _sections(document: blocks.Document, pictures: _Pictures) -> Iterator[str]:
    titled = {
        f"{letter}{i}. {section.title}": section
        for letter, sections in (("", document.sections), ("A", document.appendix))
        for i, section in enumerate(sections, 1)
    }
    yield _paragraph("Contents", "Heading1", _NEW_PAGE)
    yield from (_paragraph(title, layout=_TIGHT) for title in titled)
    for i, (title, section) in enumerate(titled.items()):
        if i == len(document.sections):
            yield _paragraph("Appendix", "Title", _NEW_PAGE)
        yield _paragraph(title, "Heading1")
        yield from _blocks(section.blocks, pictures)
        if section.more:
            yield _paragraph(f"More in the workbook: {', '.join(section.more)}.", "Caption")


def _blocks(content: Sequence[blocks.Block], pictures: _Pictures) -> Iterator[str]:
    for block in content:
        match block:
            case blocks.Finding(headline, detail):
                yield f"<w:p>{_run(headline, _BOLD)}{_run(f' {detail}')}</w:p>"
            case blocks.Text(text):
                yield _paragraph(text)
            case blocks.Note(text):
                yield _paragraph(text, "Quote")
            case blocks.Bullets(items):
                yield from (_paragraph(item, "ListBullet") for item in items)
            case blocks.Figure(chart, caption, alt):
                yield pictures.add(chart.png, alt, width=Inches(3.65))
                yield _paragraph(caption, "Caption")
            case blocks.Table():
                yield _paragraph(block.caption, "Caption", _KEEP) + _table(block) + "<w:p/>"


def _table(table: blocks.Table) -> str:
    longest = [
        min(max(*map(len, cells), *(len(word) + 1 for word in header.split()), 1), 36) + 4
        for header, *cells in zip(table.headers, *table.rows, strict=True)
    ]
    widths = [size * min(_TEXT_WIDTH // sum(longest), _WIDEST_LETTER) for size in longest]
    layouts = [_RIGHT if right else "" for right in numeric_columns(table)]
    header, *rows = (
        "".join(
            _cell(_paragraph(text, "", layout, _SMALL), width)
            for text, layout, width in zip(texts, layouts, widths, strict=True)
        )
        for texts in [table.headers, *table.rows]
    )
    repeated = f"<w:trPr><w:tblHeader/></w:trPr>{header}"
    return _grid("LightList-Accent1", widths, [repeated, *rows])


def _cell(content: str, width: int, span: str = "") -> str:
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{span}</w:tcPr>{content}</w:tc>'


def _grid(style: str, widths: Sequence[int], rows: Iterable[str]) -> str:
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/><w:tblW w:w="0" w:type="auto"/>'
        '<w:tblLayout w:type="fixed"/><w:tblLook w:val="0420" w:firstRow="1" w:noVBand="1"/>'
        f"</w:tblPr><w:tblGrid>{columns}</w:tblGrid>"
        f"{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"
    )
