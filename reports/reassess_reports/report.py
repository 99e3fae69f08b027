"""The report as a whole: page one, a short body that answers questions, and an appendix."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime

from reassess_reports import wording
from reassess_reports.document import Answer, Block, Document, Section, Table, present
from reassess_reports.sections import (
    change,
    cox,
    faults,
    framing,
    instrument,
    last_run,
    methods,
    risk,
    sample,
)
from reassess_reports.sections.spec import Spec
from reassess_reports.view import View

CARDS = (*instrument.CARDS, *cox.CARDS, *change.CARDS, *risk.CARDS)
BODY = (
    Spec("attention", faults.TITLE, faults.section, "conclusions"),
    *sample.BODY,
    *instrument.BODY,
    *cox.BODY,
    *change.BODY,
    *risk.BODY,
    Spec("assumptions", "What can these results not show?", methods.assumptions),
)
APPENDIX = (
    Spec("methods", "Methods", methods.methods),
    *sample.APPENDIX,
    *instrument.APPENDIX,
    *cox.APPENDIX,
)


def build_report(
    whole: View,
    logo: bytes | None = None,
    earlier: tuple[View, str] | None = None,
    made_on: date | None = None,
    beside: Collection[str] = (),
) -> Document:
    """From exact tables, the report for staff. From protected ones, the report to share.

    `earlier` is a run to compare with, and its name. `beside` names the files in its folder.
    """
    body = list(BODY)
    if earlier:
        if earlier[0].exact != whole.exact:
            raise TypeError("A report compares exact tables with exact, or shared with shared.")
        question = "What changed since the last run?"
        body.insert(0, Spec("since", question, lambda view: last_run.since(view, *earlier)))
    return Document(
        title=whole.study.title,
        logo=logo,
        scope=framing.scope(whole, made_on or datetime.now().date()),
        answers=answers(whole.lead),
        footnotes=framing.footnotes(whole),
        sections=list(_sections(body, whole)),
        appendix=list(_sections(APPENDIX, whole)),
        warnings=framing.warnings(whole),
        audience=framing.audience(whole),
        links={name: holds for name, holds in framing.FILES.items() if name in beside},
        glossary=framing.glossary(whole),
    )


def answers(view: View) -> dict[str, Answer]:
    """Page one."""
    asked = (card for card in CARDS if card.only_if(view))
    return {card.question.format(view.scale): card.answer(view) for card in asked}


def _sections(parts: Sequence[Spec], whole: View) -> Iterator[Section]:
    for part in parts:
        if blocks := present(part.write(whole)):
            more = [name for name in part.more.split() if len(whole.tables.get(name, ()))]
            shown = blocks if whole.exact else list(map(_as_rounded, blocks))
            yield Section(part.key, part.question, shown, more)


def _as_rounded(block: Block) -> Block:
    """Shared figures have few digits. To print 0.67 as 0.670 would claim one more."""
    if not isinstance(block, Table):
        return block
    rows = [[name, *map(wording.unpadded, cells)] for name, *cells in block.rows]
    return replace(block, rows=rows)
