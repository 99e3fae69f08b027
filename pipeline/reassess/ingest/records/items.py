"""A scale's totals, from its column or from its items."""

import numpy as np

from reassess.arrays import Floats, Mask
from reassess.ingest.records.item_direction import check_direction
from reassess.ingest.records.ledger import Account, Reason, fault, remark
from reassess.ingest.sources.column import Column, flags
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.numbers import Numbers
from reassess.ingest.values.scores import read_scores
from reassess_schema.outputs.sample.ledger_codes import LedgerCode
from reassess_schema.study.scale import Scale
from reassess_schema.study.settings import toml_key

CONFLICT = "(conflicting answers)"
"""What a cell holds where a long table answers one item of one form in two ways."""
_RECORDED = "used the recorded total, as"
_DISAGREES = remark(
    LedgerCode.TOTAL_FROM_ITEMS,
    "used the items' total, which the recorded total contradicts",
    listed=True,
)
_NO_ITEMS = remark(LedgerCode.RECORDED_TOTAL, f"{_RECORDED} no item is filled in")
_FEW_ITEMS = remark(
    LedgerCode.RECORDED_TOTAL, f"{_RECORDED} too many items are missing", listed=True
)
_FAULTY_ITEM = remark(
    LedgerCode.RECORDED_TOTAL, f"{_RECORDED} an item is unreadable or out of range", listed=True
)
_TOO_FEW = Reason(LedgerCode.TOO_MANY_ITEMS_MISSING, "too many items missing")
BLANK = Reason(LedgerCode.NO_SCORE, "no score")


def score_columns(name: str, scale: Scale) -> list[str]:
    total = scale.column or (None if scale.items else name)
    return [*([total] if total else []), *scale.items]


def read_totals(account: Account, scale: Scale) -> tuple[Floats, Floats]:
    """Each row's total, and what each item adds to it."""
    ends, header, column = (scale.min, scale.max), scale.column or account.scale, None
    if scale.items:
        total, items = _from_items(account, scale)
    else:
        column = account.sheet[header]
        numbers = read_scores(account.sheet, column, ends, scale.answer_values)
        _mark_unreadable(account, numbers.unreadable, header)
        total, items = numbers.value, np.empty((len(account.sheet), 0), dtype=np.float32)
    account.mark(np.isnan(total), BLANK)
    account.mark((total < scale.min) | (total > scale.max), _out_of_range(header, ends, column))
    return total, items


def _mark_unreadable(account: Account, rows: Mask, header: str) -> None:
    column = account.sheet[header]
    conflicting = flags(column.values == CONFLICT)[column.codes]
    account.mark(rows & conflicting, conflict(f"{header} has conflicting answers"))
    remedy = f"Correct them, or score a word in the scale's answer_values. {_declare(header)}"
    account.mark(rows, fault(LedgerCode.NOT_A_NUMBER, f"{header} is not a number", remedy, column))


def conflict(text: str) -> Reason:
    remedy = "Give each assessment a form_id of its own, and each of its items one answer."
    return fault(LedgerCode.CONFLICTING_ANSWERS, text, remedy)


def _out_of_range(header: str, ends: tuple[float, float], column: Column | None) -> Reason:
    remedy = "Correct them, or the scale's range." + (f" {_declare(header)}" if column else "")
    text = f"{header} is outside {ends[0]:g} to {ends[1]:g}"
    return fault(LedgerCode.OUT_OF_RANGE, text, remedy, column)


def _declare(header: str) -> str:
    setting = f'missing_in = {{ {toml_key(header)} = ["VALUE"] }}'
    return f'If it means "no value", add {setting} to the source of assessments.'


def _from_items(account: Account, scale: Scale) -> tuple[Floats, Floats]:
    sheet = account.sheet
    written, unreadable, outside = _read_items(sheet, scale)
    faulty = unreadable | outside
    items = np.where(faulty, np.nan, written)
    lacking = np.isnan(items) & ~np.isin(scale.items, scale.optional_items)
    total = np.nansum(items, axis=1)
    if scale.missing_items == "prorate" and scale.max_missing_items:
        total += _prorated(items, scale, lacking)
    total, missing, spoilt = total.round(10), lacking.sum(axis=1), np.asarray(faulty.any(axis=1))
    nothing = np.asarray(np.isnan(items).all(axis=1) & ~spoilt)
    too_few = (missing > scale.max_missing_items) & ~nothing
    summed = ~(spoilt | too_few | nothing)

    recorded = _recorded(sheet, scale)
    complete = account.open & summed & (missing == 0)
    check_direction(sheet.label, account.scale, scale, items[complete], recorded.value[complete])
    # A spreadsheet adds a mistyped item into its total, which is then no better than the item.
    tainted = (np.isfinite(written) & faulty).any(axis=1)
    tainted &= np.isclose(recorded.value, np.nansum(written, axis=1))
    stands_in = ~summed & np.isfinite(recorded.value) & ~tainted
    for at, item in enumerate(scale.items):
        _mark_unreadable(account, ~stands_in & unreadable[:, at], item)
        reason = _out_of_range(item, scale.item_range(item), sheet[item])
        account.mark(~stands_in & outside[:, at], reason)
    if scale.column:
        _mark_unreadable(account, ~summed & recorded.unreadable, scale.column)
    account.mark(too_few & ~stands_in, _TOO_FEW)
    # A prorated total is usually recorded rounded.
    disagrees = np.abs(recorded.value - total) > np.where(missing > 0, 0.5, 1e-9)
    account.mark(summed & (disagrees | recorded.unreadable), _DISAGREES)
    account.mark(nothing, _NO_ITEMS)
    account.mark(spoilt, _FAULTY_ITEM)
    account.mark(too_few, _FEW_ITEMS)
    return np.where(summed, total, recorded.value), items.astype(np.float32)


def _recorded(sheet: Sheet, scale: Scale) -> Numbers:
    if scale.column:
        return read_scores(sheet, sheet[scale.column], (scale.min, scale.max), {})
    return Numbers(np.full(len(sheet), np.nan), np.ones(len(sheet), dtype=bool))


def _read_items(sheet: Sheet, scale: Scale) -> tuple[Floats, Mask, Mask]:
    """What each item adds to each row's total, and where it is unreadable or out of range.

    It adds NaN where it is missing or does not apply.
    """
    added, unreadable, outside = [], [], []
    for item in scale.items:
        low, high = ends = scale.item_range(item)
        read = read_scores(sheet, sheet[item], ends, scale.answer_values, scale.not_applicable)
        value = low + high - read.value if item in scale.reversed_items else read.value
        added.append(-value if item in scale.subtracted_items else value)
        unreadable.append(read.unreadable)
        outside.append((read.value < low) | (read.value > high))
    return np.column_stack(added), np.column_stack(unreadable), np.column_stack(outside)


def _prorated(items: Floats, scale: Scale, missing: np.ndarray) -> Floats:
    """What the missing items add to each total.

    Each is put as far along its range as the person's other items are along theirs.
    """
    ranges = np.array([scale.item_range(item) for item in scale.items])
    subtracted = np.isin(scale.items, scale.subtracted_items)
    low, width = np.where(subtracted, -ranges[:, 1], ranges[:, 0]), ranges[:, 1] - ranges[:, 0]
    share = np.nansum(items - low, axis=1) / np.maximum(~np.isnan(items) @ width, 1e-12)
    return np.asarray(missing @ low + share * (missing @ width))
