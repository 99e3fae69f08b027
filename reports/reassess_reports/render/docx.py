"""A document as a Word file, with real tables.

python-docx makes the package, its styles and its pictures. Paragraphs and tables are written as
XML and parsed once, because its objects take a millisecond for each cell.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.shape import CT_Inline
from docx.shared import Inches, Pt, RGBColor

from reassess_reports import document as blocks
from reassess_reports.render.html import numeric_columns, unbroken
from reassess_reports.store.files import printable

_TEXT_WIDTH, _LETTER, _CELL_MARGIN = 9936, 88, 70
"""In twentieths of a point."""
_LONG_TABLE = 12
"""From this many rows, a table may run over the end of a page."""
_BOLD, _SMALL = "<w:b/>", '<w:sz w:val="18"/>'
_KEEP, _NEW_PAGE, _RIGHT = "<w:keepNext/>", "<w:pageBreakBefore/>", '<w:jc w:val="right"/>'
_TIGHT = '<w:spacing w:after="20"/>'
_LINK = '<w:color w:val="0B5D94"/><w:u w:val="single"/>'
_END_FIELD = '<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def write_word(document: blocks.Document, path: Path) -> None:
    file = _styled()
    file.core_properties.title = printable(document.title)[:255]
    _write_footer(file, document.audience)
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
    page.left_margin = page.right_margin = Inches(0.8)
    page.top_margin, page.bottom_margin, page.footer_distance = map(Inches, (0.5, 0.65, 0.3))
    normal, caption = file.styles["Normal"], file.styles["Caption"]
    normal.font.name, normal.font.size = "Arial", Pt(9.5)
    normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = Pt(5), 1.0
    caption.font.bold, caption.font.color.rgb = False, RGBColor(0x52, 0x5B, 0x64)
    caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(5), Pt(3)
    for name, size in {"Title": 17, "Heading 1": 14, "TOC Heading": 14, "Heading 3": 9}.items():
        font = file.styles[name].font
        font.size, font.color.rgb = Pt(size), RGBColor(0x0B, 0x5D, 0x94)
    file.styles["Title"].paragraph_format.space_after = Pt(4)
    file.styles["Heading 3"].paragraph_format.space_before = Pt(2)
    brief = file.styles.add_style("Brief", normal.type)
    brief.base_style, brief.font.size, brief.paragraph_format.space_after = normal, Pt(8), Pt(2)
    return file


def _write_footer(file: Any, audience: str) -> None:
    """Every page says who may see it, since a page may be handed on alone."""
    number = f"{_run('Page ')}{_field('PAGE')}{_END_FIELD}"
    stop = f'<w:tabs><w:tab w:val="right" w:pos="{_TEXT_WIDTH}"/></w:tabs>'
    content = f"<w:pPr>{stop}</w:pPr>{_run(audience, _BOLD)}<w:r><w:tab/></w:r>{number}"
    footer = file.sections[0].footer.part.element
    footer[:] = [parse_xml(f"<w:p {nsdecls('w')}>{content}</w:p>")]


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
    return _of_runs(_run(text, look), style, layout)


def _of_runs(runs: str, style: str = "", layout: str = "") -> str:
    named = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{named}{layout}</w:pPr>{runs}</w:p>"


def _labelled(texts: Mapping[str, str]) -> str:
    """A paragraph of page one, in which each text follows its label in bold."""
    runs = (_run(label, _BOLD) + _run(f" {text} ") for label, text in texts.items() if text)
    return _of_runs("".join(runs), "Brief") if any(texts.values()) else ""


def _field(instruction: str) -> str:
    """The start of a field. What it shows comes next, and then `_END_FIELD`."""
    return (
        '<w:r><w:fldChar w:fldCharType="begin"/></w:r>'
        f'<w:r><w:instrText xml:space="preserve"> {instruction} </w:instrText></w:r>'
        '<w:r><w:fldChar w:fldCharType="separate"/></w:r>'
    )


def _page_one(document: blocks.Document, pictures: _Pictures) -> Iterator[str]:
    if document.logo:
        yield pictures.add(document.logo, "The agency's logo", height=Inches(0.45))
    yield _paragraph(document.title, "Title")
    yield _labelled({document.audience and f"{document.audience}.": document.scope})
    yield from (_labelled({"Check the data.": text}) for text in document.warnings)
    cards = ["".join(_card(*asked, pictures)) for asked in document.answers.items()]
    # Of an odd number of questions, the first has a row to itself.
    rows = [_cell(cards.pop(0), _TEXT_WIDTH, '<w:gridSpan w:val="2"/>')] if len(cards) % 2 else []
    halves = [_cell(card, _TEXT_WIDTH // 2) for card in cards]
    rows += map("".join, zip(halves[::2], halves[1::2], strict=True))
    yield _grid("TableGrid", [_TEXT_WIDTH // 2] * 2, rows)
    if document.links:
        links = (_link(name, holds, pictures.part) for name, holds in document.links.items())
        yield _of_runs(_run("Beside this report: ", _BOLD) + _run(", ").join(links), "Brief")
    yield _labelled({f"{term}:": meaning for term, meaning in document.glossary.items()})
    yield from (_paragraph(footnote, "Brief") for footnote in document.footnotes)


def _link(name: str, text: str, part: Any) -> str:
    """To a file in the document's own folder."""
    link = part.relate_to(name, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    return f'<w:hyperlink {nsdecls("r")} r:id="{link}">{_run(text, _LINK)}</w:hyperlink>'


def _card(question: str, answer: blocks.Answer, pictures: _Pictures) -> Iterator[str]:
    yield _paragraph(question, "Heading3")
    yield _paragraph(answer.headline, "Brief", look=_BOLD + _SMALL)
    if answer.detail:
        yield _paragraph(answer.detail, "Brief")
    if answer.figure:
        yield pictures.add(answer.figure.chart.png, answer.figure.alt, width=Inches(2.3))
    yield _labelled({"How sure?": answer.sureness})
    yield _labelled({"Next step.": answer.next_step})


def _contents(titles: Sequence[str]) -> Iterator[str]:
    """A real table of contents, already filled in, so that Word need not ask to update it.

    Only a word processor knows the page numbers. They are left for it to fill, and never guessed.
    """
    yield _paragraph("Contents", "TOCHeading", _NEW_PAGE)
    for i, title in enumerate(titles):
        opening = _field(r'TOC \o "1-1" \h') if i == 0 else ""
        link = f'<w:hyperlink w:anchor="_Toc{i}">{_run(title, _LINK)}</w:hyperlink>'
        yield _of_runs(opening + link, layout=_TIGHT)
    # The hint is inside the field, so it goes when it is followed.
    hint = _run("To add page numbers, right-click this list and update it.")
    yield _of_runs(hint + _END_FIELD, "Caption")


def _sections(document: blocks.Document, pictures: _Pictures) -> Iterator[str]:
    titled = {
        f"{letter}{i}. {section.title}": section
        for letter, sections in (("", document.sections), ("A", document.appendix))
        for i, section in enumerate(sections, 1)
    }
    yield from _contents(list(titled))
    for i, (title, section) in enumerate(titled.items()):
        if i == len(document.sections):
            yield _paragraph("Appendix", "Title", _NEW_PAGE)
        bookmark = f'<w:bookmarkStart w:id="{i}" w:name="_Toc{i}"/>'
        yield _of_runs(f'{bookmark}{_run(title)}<w:bookmarkEnd w:id="{i}"/>', "Heading1")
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
                yield pictures.add(chart.png, alt)
                yield _paragraph(caption, "Caption")
            case blocks.Table():
                yield _paragraph(block.caption, "Caption", _KEEP) + _table(block) + "<w:p/>"


def _table(table: blocks.Table) -> str:
    widths, together = _widths(table), _KEEP if len(table.rows) < _LONG_TABLE else ""
    layouts = [together + _TIGHT + (_RIGHT if right else "") for right in numeric_columns(table)]
    header, *rows = (
        "".join(
            _cell(_paragraph(unbroken(text), "Brief", layout), width)
            for text, layout, width in zip(texts, layouts, widths, strict=True)
        )
        for texts in [table.headers, *table.rows]
    )
    whole = (f"<w:trPr><w:cantSplit/></w:trPr>{row}" for row in rows)
    return _grid("LightList-Accent1", widths, [f"<w:trPr><w:tblHeader/></w:trPr>{header}", *whole])


def _widths(table: blocks.Table) -> list[int]:
    """Each column has room for its longest word. What is left goes to those that would wrap."""
    least, more = [], []
    for header, *cells in zip(table.headers, *table.rows, strict=True):
        words = unbroken(" ".join([header, *cells])).split(" ")
        least.append(min(max(map(len, words)) + 1, 24) * _LETTER + 2 * _CELL_MARGIN)
        line = min(max(map(len, [header, *cells])) + 3, 60) * _LETTER + 2 * _CELL_MARGIN
        more.append(line - least[-1])
    share = min(max(_TEXT_WIDTH - sum(least), 0) / sum(more), 1)
    squeeze = min(_TEXT_WIDTH / sum(least), 1)
    return [int(squeeze * low + share * extra) for low, extra in zip(least, more, strict=True)]


def _cell(content: str, width: int, span: str = "") -> str:
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{span}</w:tcPr>{content}</w:tc>'


def _grid(style: str, widths: Sequence[int], rows: Iterable[str]) -> str:
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    margins = "".join(
        f'<w:{side} w:w="{_CELL_MARGIN}" w:type="dxa"/>' for side in ("left", "right")
    )
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/><w:tblW w:w="0" w:type="auto"/>'
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar>'
        '<w:tblLook w:val="0420" w:firstRow="1" w:noVBand="1"/>'
        f"</w:tblPr><w:tblGrid>{columns}</w:tblGrid>"
        f"{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"
    )
