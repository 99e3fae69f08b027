"""The report as a whole: page one, a short body that answers questions, and an appendix."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from reassess_reports import wording
from reassess_reports.document import (
    Answer,
    Block,
    Bullets,
    Document,
    Figure,
    Finding,
    Fold,
    Heading,
    Section,
    Table,
    present,
)
from reassess_reports.sections import (
    change,
    cox,
    framing,
    instrument,
    last_run,
    methods,
    risk,
    sample,
)
from reassess_reports.sections.spec import Spec, once
from reassess_reports.view import View

_ILLUSTRATED = 2
"""Only this many scales and outcomes of a section get figures, which bounds the file's size."""
_MOST_OTHERS = 8
_MOST_NAMED = 4
_SAME = "the same answer as above."


CARDS = (*instrument.CARDS, *cox.CARDS, *change.CARDS, *risk.CARDS)
BODY = (
    *sample.BODY,
    *instrument.BODY,
    *cox.BODY,
    *change.BODY,
    *risk.BODY,
    Spec("assumptions", "What can these results not show?", methods.assumptions, once),
)
APPENDIX = (
    *sample.APPENDIX,
    *instrument.APPENDIX,
    *cox.APPENDIX,
    *change.APPENDIX,
    Spec("methods", "Methods", methods.methods, once),
)
"""What follows the details of the body's own questions."""

Written = list[tuple[View, list[Block]]]


def build_report(
    whole: View,
    logo: bytes | None = None,
    earlier: tuple[View, str] | None = None,
    made_on: date | None = None,
) -> Document:
    """From exact tables, the report for staff. From protected ones, the report to share."""
    body: list[Section] = []
    appendix: list[Section] = []
    if earlier:
        if earlier[0].exact != whole.exact:
            raise TypeError("A report compares exact tables with exact, or shared with shared.")
        blocks = present(last_run.since(whole, *earlier))
        body.append(Section("since", "What changed since the last run?", blocks))
    for part in BODY:
        if not (written := _write(part, whole)):
            continue
        several = len(part.for_each(whole)) > 1
        if details := _details(written):
            appendix.append(Section(f"{part.key}-details", f"Details: {part.question}", details))
        where = len(appendix) if details else None
        body.append(Section(part.key, part.question, _answers(written, several), where))
    for part in APPENDIX:
        if written := _write(part, whole):
            appendix.append(Section(part.key, part.question, _everything(written)))
    return Document(
        title=whole.study.title,
        logo=logo,
        scope=framing.scope(whole, made_on or datetime.now().date()),
        answers=answers(whole.lead),
        footnotes=framing.footnotes(whole),
        sections=body,
        appendix=appendix,
        warnings=framing.warnings(whole),
        audience=framing.audience(whole),
    )


def answers(view: View) -> dict[str, Answer]:
    """Page one."""
    asked = (card for card in CARDS if card.only_if(view))
    return {card.question.format(view.scale): card.answer(view) for card in asked}


def _write(part: Spec, whole: View) -> Written:
    written: Written = []
    for view in part.for_each(whole):
        if blocks := present(part.write(view)):
            blocks = blocks if view.exact else list(map(_as_rounded, blocks))
            written.append((view, blocks if len(written) < _ILLUSTRATED else _no_figures(blocks)))
    return written


def _answers(written: Written, several: bool) -> list[Block]:
    """The first scale and outcome's answer with its evidence, and the others' headlines."""
    (view, first), *rest = written
    # First, so that it cannot be read as the same as the line before it.
    others: dict[str, list[str]] = {_SAME: []}
    for other, (lead, *_) in rest:
        if isinstance(lead, Finding):
            same = isinstance(first[0], Finding) and lead.headline == first[0].headline
            others.setdefault(_SAME if same else lead.headline, []).append(other.title)
    lines = [f"{_named(titles)}: {headline}" for headline, titles in others.items() if titles]
    if len(lines) > _MOST_OTHERS:
        lines[_MOST_OTHERS - 1 :] = ["The rest are in the appendix."]
    blocks: list[Block] = [Heading(view.title)] if several else []
    blocks += (block for block in first if not isinstance(block, Fold))
    return [*blocks, Heading("The others"), Bullets(lines)] if lines else blocks


def _named(titles: Sequence[str]) -> str:
    if len(titles) > _MOST_NAMED:
        titles = [*titles[: _MOST_NAMED - 1], f"and {len(titles) - _MOST_NAMED + 1} more"]
    return "; ".join([titles[0], *(title[0].lower() + title[1:] for title in titles[1:])])


def _details(written: Written) -> list[Block]:
    (view, first), *rest = written
    folds: list[Block] = [block for block in first if isinstance(block, Fold)]
    if len(rest) < _MOST_OTHERS:
        rest = [(other, blocks) for other, blocks in rest if not _in_the_body(blocks, first)]
    if len(written) == 1:
        return folds
    return [Fold(own.title, _unfolded(blocks)) for own, blocks in [(view, folds), *rest] if blocks]


def _in_the_body(blocks: Sequence[Block], first: Sequence[Block]) -> bool:
    """A lone finding that is only a headline, or that is the first one word for word."""
    lone = blocks[0] if len(blocks) == 1 else None
    return isinstance(lone, Finding) and (not lone.detail or lone == first[0])


def _everything(written: Written) -> list[Block]:
    if len(written) == 1:
        view, blocks = written[0]
        return [Heading(view.title), *blocks] if view.scale or view.outcome else blocks
    return [Fold(view.title, _unfolded(blocks)) for view, blocks in written]


def _unfolded(blocks: Sequence[Block]) -> list[Block]:
    """So that nothing is two clicks deep."""
    return [
        inner
        for block in blocks
        for inner in ([Heading(block.title), *block.blocks] if isinstance(block, Fold) else [block])
    ]


def _as_rounded(block: Block) -> Block:
    """Shared figures have few digits. To print 0.67 as 0.670 would claim one more."""
    if isinstance(block, Fold):
        return replace(block, blocks=list(map(_as_rounded, block.blocks)))
    if isinstance(block, Table):
        rows = [[name, *map(wording.unpadded, cells)] for name, *cells in block.rows]
        return replace(block, rows=rows)
    return block


def _no_figures(blocks: Sequence[Block]) -> list[Block]:
    kept = (
        replace(block, blocks=_no_figures(block.blocks)) if isinstance(block, Fold) else block
        for block in blocks
        if not isinstance(block, Figure)
    )
    return [block for block in kept if not isinstance(block, Fold) or block.blocks]
