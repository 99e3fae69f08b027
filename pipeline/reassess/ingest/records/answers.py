"""Long tables of answers, turned into a column for each item.

Rows are matched by hashing and placed by index, so the time is linear in their number.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask, earliest, row_groups
from reassess.ingest.records.dated_rows import role_times
from reassess.ingest.records.filters import filtered_out
from reassess.ingest.records.items import CONFLICT, score_columns
from reassess.ingest.records.ledger import NOT_IN_COHORT, Account, fault, open_account
from reassess.ingest.records.shapes import blank_codes
from reassess.ingest.sources.column import TEXT, Column, without_decimals, without_wording
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.categories import read_categories
from reassess.ingest.values.ids import Register, distinct_ids, join_ids
from reassess_schema.errors import InputError, Problem
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study import Study
from reassess_schema.study.settings import header_key, label_key

_NO_FORM = fault(
    LedgerCode.UNKNOWN_FORM,
    "its form is not among the assessments",
    "Check columns.form_id in both tables, and export them for the same forms. If these are meant "
    'to be left out, set unknown_people = "ignore" under [data].',
)


@dataclass(frozen=True)
class Answers:
    """A long table, and where its rows went. A form is one assessment, numbered from 0."""

    account: Account
    forms: Sheet
    """The assessments, with a column for each item that a scale uses."""
    form_of_assessment: Ints
    form: Ints
    """For each row of the long table, or -1."""
    item: pd.Categorical
    categories: dict[str, int]
    """By the study's name for an item, its position among `item`'s categories."""
    blank: Mask
    repeated: Mask
    conflicting: Mask


def has_own_answers(sheet: Sheet) -> bool:
    """Whether a source of assessments itself has a row for each answer."""
    named = {"item", "answer"} & {*sheet.source.columns}
    return bool(named or (sheet.find("item") and sheet.find("answer")))


def read_answers(sheet: Sheet, long: Sheet | None, register: Register, study: Study) -> Answers:
    """`long` is the source's table of answers, unless the source itself is that."""
    table = sheet if long is None else long
    account = open_account("answers", table, np.full(len(table), -1))
    own: Ints
    if long is None:
        forms, form = _own_forms(sheet, account.open, register)
        own, shared = np.arange(len(forms)), np.zeros(len(forms), dtype=bool)
    else:
        forms, (own, form) = sheet, _joined_forms(sheet, long, account, register)
        shared = _shares_an_id(sheet, own, register)
    item = read_categories(table, table.role("item"))
    categories = _items_in_use(table, item, forms, study)
    slot = np.full(len(item.categories) + 1, -1)
    slot[list(categories.values())] = np.arange(len(categories))
    slot[-1], answer = -1, table.role("answer")
    blank = (answer.among([""]) | answer.among((long and long.source.missing) or []))[answer.codes]
    rows = np.flatnonzero(account.open & (slot[item.codes] >= 0) & ~blank)
    # A last line of the grid stays empty, for the assessments that have no form id.
    shape = (len(categories), max(own.max(initial=0), form.max(initial=0)) + 2)
    cell = slot[item.codes[rows]] * shape[1] + form[rows]
    cells, repeated, conflicting = _placed(answer.take(rows), cell, shape[0] * shape[1])
    grid = cells.codes.reshape(shape)
    items = [
        replace(cells, name=name, codes=np.where(shared, len(cells.values) - 1, grid[i, own]))
        for i, name in enumerate(categories)
    ]
    source = forms.source.model_copy(
        update={"decimal": table.source.decimal or forms.source.decimal}
    )
    forms = replace(forms, columns=(*forms.columns, *items), source=source)
    marked = (np.bincount(rows[mask], minlength=len(table)) > 0 for mask in (repeated, conflicting))
    return Answers(
        account, blank_codes(forms, source.missing_in), own, form, item, categories, blank, *marked
    )


def _placed(answer: Column, cell: Ints, size: int) -> tuple[Column, Mask, Mask]:
    """A value for each cell, and the answers that repeat or conflict with another in theirs."""
    codes, held = pd.factorize(answer.codes)
    values = pd.concat([answer.values.take(held), pd.Series(["", CONFLICT], dtype=TEXT)])
    values, number = values.reset_index(drop=True), np.arange(len(cell))
    meaning, _ = pd.factorize(without_decimals(without_wording(values)).str.lower())
    first = earliest(cell, number, size)[cell]
    grid = np.full(size, len(held), dtype=np.int32)
    grid[cell] = codes[first]
    grid[cell[meaning[codes] != meaning[codes[first]]]] = len(held) + 1
    return replace(answer, codes=grid, values=values), number != first, grid[cell] > len(held)


def _joined_forms(
    sheet: Sheet, long: Sheet, account: Account, register: Register
) -> tuple[Ints, Ints]:
    """The form of each assessment, and of each answer."""
    ids = distinct_ids(sheet, "form_id", register.data)
    own, form = (join_ids(table, "form_id", ids, register.data) for table in (sheet, long))
    column = long.role("form_id")
    account.mark(column.empty, fault(LedgerCode.BLANK_VALUE, f"{column.name} is blank"))
    account.mark(form < 0, NOT_IN_COHORT if register.data.unknown_people == "ignore" else _NO_FORM)
    return own, form


def _occasions(sheet: Sheet, register: Register) -> tuple[Ints, Ints]:
    """Each row's person and day. People who are not known are told apart by their ids."""
    person, (when, _) = register.look_up(sheet), role_times(sheet, "date", register.data.time)
    return np.where(person < 0, -1 - sheet.role("person_id").codes, person), when.day


def _shares_an_id(sheet: Sheet, form: Ints, register: Register) -> Mask:
    """The assessments whose form id is also another person's or day's: whose are the answers?"""
    kept = (form >= 0) & ~np.any([rows for rows, _ in filtered_out(sheet)], axis=0)
    if np.bincount(form[kept]).max(initial=0) < 2:
        return np.zeros(len(form), dtype=bool)
    uses = np.unique(row_groups(form, *_occasions(sheet, register))[kept], return_index=True)[1]
    return np.isin(form, np.flatnonzero(np.bincount(form[kept][uses]) > 1))


def _own_forms(sheet: Sheet, kept: Mask, register: Register) -> tuple[Sheet, Ints]:
    """A row for each form, and each answer's form.

    A form is a person's rows with one form id, or else with one day and rater. It is dated by its
    last answer, so that no answer is used before it was given.
    """
    person, day = _occasions(sheet, register)
    ids, rater, tool = (
        sheet.optional(role) or sheet.constant("") for role in ("form_id", "rater", "instrument")
    )
    keys = (person, tool.codes, ids.codes, day * ids.empty, rater.codes * ids.empty)
    rows, form = np.flatnonzero(kept), np.full(len(sheet), -1)
    form[rows] = own = row_groups(*(key[rows] for key in keys))
    size = own.max(initial=-1) + 1
    last = day[rows] == -earliest(own, -day[rows], size)[own]
    dated = earliest(own[last], rows[last], size)

    def gathered(column: Column) -> Column:
        """A total or a level may be on only one of a form's rows."""
        filled = ~column.empty[rows]
        other = earliest(own[filled], rows[filled], size)
        return column.take(np.where(column.empty[dated] & (other < len(sheet)), other, dated))

    long = [sheet[header] for role in ("item", "answer") for header in sheet.source.headers(role)]
    columns = tuple(gathered(c) for c in sheet.columns if all(c is not other for other in long))
    source = sheet.source.model_copy(update={"keep": {}, "drop": {}})
    forms = replace(sheet, columns=columns, rows=sheet.rows[dated], broken=sheet.broken[dated])
    return replace(forms, source=source), form


def _items_in_use(table: Sheet, item: pd.Categorical, forms: Sheet, study: Study) -> dict[str, int]:
    """Each item that a scale reads here, and its category, or -1 if nobody answered it."""
    loosely = {header_key(name): i for i, name in enumerate(item.categories)}
    exactly = {label_key(name): i for i, name in enumerate(item.categories)}
    where = f"{table.label}, column {table.header('item')!r}"
    seen, found = f"It holds: {', '.join(item.categories[:60])}.", dict[str, int]()
    for name in forms.source.scales or study.scales:
        scale = study.scales[name]
        own = {
            header: exactly.get(label_key(header), loosely.get(header_key(header), -1))
            for header in score_columns(name, scale)
            if not forms.find(header) and header_key(header) not in map(header_key, found)
        }
        absent = [header for header in scale.items if own.get(header) == -1]
        here = len(absent) <= len(scale.items) / 2
        if here and (
            lacking := [header for header in absent if header not in scale.optional_items]
        ):
            problem = f"{where}, never holds {lacking[0]!r}. Correct its name in the study file."
            raise InputError(Problem(problem, seen))
        found |= {
            header: at for header, at in own.items() if at >= 0 or (here and header in absent)
        }
    if not found:
        problem = f"{where}, names no scale's items. List them under a scale, as items = [...]."
        raise InputError(Problem(problem, seen))
    return found
