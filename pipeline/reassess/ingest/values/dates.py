"""Dates as day numbers, with the order of day and month and the century settled for a column."""

import datetime as dt
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from reassess.arrays import Ints, Mask
from reassess.ingest.sources.column import Column, flags
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.values.date_text import (
    PLACEHOLDER,
    ROUNDING_ERROR,
    SERIAL,
    UNREADABLE,
    WITH_OFFSET,
    Reading,
    in_zone,
    without_clock,
)
from reassess.ingest.values.date_text import day_number as day_number
from reassess.ingest.values.numbers import read_numbers
from reassess.ingest.values.time_units import check_has_days, could_count_days
from reassess_schema.errors import InputError

# Day zero in Unix, in SAS and Stata, and in old Mac workbooks: what "no date" turns into.
_ZERO_DAYS = np.array(["1970-01-01", "1969-12-31", "1960-01-01", "1904-01-01"], "M8[D]").astype(int)
_IN_DOUBT = r"\d\d?[-/. ]+\d\d?[-/. ]+\d+\.?"
_YEAR_1955, _YEAR_2000, _YEAR_2099 = (day_number(dt.date(y, 1, 1)) for y in (1955, 2000, 2099))
_TEN_YEARS = 3652


class Tense(StrEnum):
    """What a column's dates are, which settles a two-digit year and what counts as "no date"."""

    PAST = "past"
    """Assessments, events, starts and admissions."""
    END = "end"
    """Ends of orders, spells and periods, which may lie in the future or mean "open"."""
    BIRTH = "birth"


@dataclass(frozen=True)
class Times:
    day: Ints
    """Each row's day number, or 0 where it is not known."""
    known: Mask
    blank: Mask
    placeholder: Mask
    future: Mask

    @property
    def unreadable(self) -> Mask:
        return ~(self.known | self.blank | self.placeholder)


def date_remedy(sheet: Sheet, column: Column, time: str) -> str:
    """What to do about the column's unreadable times. It names only settings that could help."""
    if time == "days":
        return 'Write whole days, not months or years, or remove time = "days" if they are dates.'
    if could_count_days(sheet, column):
        return (
            "Write dates like 2020-03-31. If every table counts days (not weeks, months or years) "
            'from the same day, set time = "days" under [data].'
        )
    if order := sheet.source.date_order:
        return f'Write dates like 2020-03-31, and check that date_order = "{order}" is right.'
    return "Write dates like 2020-03-31."


def read_times(
    sheet: Sheet, column: Column, time: str, tense: Tense = Tense.PAST, after: Times | None = None
) -> Times:
    """The column as day numbers. `after` holds the same rows' starts."""
    check_has_days(sheet, column, time)
    if time == "days":
        return _read_day_numbers(sheet, column)
    dates = _date_parts(sheet, column)
    blank = dates.blank(sheet.source.missing)
    dates = replace(dates, values=dates.values.mask(blank, ""))
    order = sheet.source.date_order or _order(sheet, dates, blank)
    reading = Reading(order, serial_zero=sheet.serial_zero)
    parsed = _without_zero_days(reading.days(dates.values))
    _check_not_half_converted(sheet, dates, parsed)
    if tense is Tense.BIRTH:
        day = _births(dates, reading)
    elif tense is Tense.END and after is not None:
        day = _ends(dates, reading, parsed[dates.codes], after)
    else:
        day = parsed[dates.codes]
    if tense is not Tense.END:  # only a long sentence reaches the next century
        day = np.where(day >= _YEAR_2099, UNREADABLE, day)
    known = day > UNREADABLE
    future = day > day_number(dt.date.today())
    return Times(np.where(known, day, 0), known, blank[dates.codes], day == PLACEHOLDER, future)


def _read_day_numbers(sheet: Sheet, column: Column) -> Times:
    numbers = read_numbers(sheet, column)
    whole = np.round(numbers.value)
    known = (np.abs(numbers.value - whole) < ROUNDING_ERROR) & (np.abs(whole) < 10**7)
    none = np.zeros(len(known), dtype=bool)
    return Times(np.where(known, whole, 0).astype(np.int32), known, numbers.blank, none, none)


def _date_parts(sheet: Sheet, column: Column) -> Column:
    """The column with only the date of each value: as written, or as it falls in `timezone`."""
    text = column.values.mask(column.among(sheet.source.missing or []), "")
    if sheet.source.timezone:
        text = in_zone(text, sheet.source.timezone)
    elif column.zone_unknown:
        _check_midnights(sheet, replace(column, values=text))
    codes, distinct = pd.factorize(without_clock(text))
    return Column(column.name, codes[column.codes], pd.Series(distinct))


def _check_midnights(sheet: Sheet, column: Column) -> None:
    """Refuses moments whose day depends on the zone. Times that are all midnight are just dates."""
    timed = flags(column.values.str.fullmatch(WITH_OFFSET))
    timed &= ~flags(column.values.str.contains(r"[T ]00:00:00[+-]|^9999"))
    if (rows := timed[column.codes]).any():
        raise InputError(
            f"{sheet.where(column, rows)}: these times are stored without their local zone, so "
            "their day is in doubt. Under [data], name the zone in which they were entered, such "
            'as timezone = "America/Toronto", or "UTC" for plain dates stored as midnight UTC.'
        )


def _ends(dates: Column, reading: Reading, day: Ints, starts: Times) -> Ints:
    """Moves on by a century each end whose two-digit year put it long before its start.

    An end a little before its start, in the same century, stays where it is: that is a slip.
    """
    last_century = (day < _YEAR_2000) & (starts.day >= _YEAR_2000)
    early = starts.known & (day > UNREADABLE) & (last_century | (day < starts.day - _TEN_YEARS))
    if not early.any():
        return day
    in_1900s, in_2000s = (
        replace(reading, last_year=year).days(dates.values)[dates.codes] for year in (1999, 2099)
    )
    moved = np.where(in_2000s > day, in_2000s, PLACEHOLDER)
    return np.where(early & (in_1900s != in_2000s), moved, day)


def _births(dates: Column, reading: Reading) -> Ints:
    """Birth dates, for which the years before 1970 are ordinary."""
    serials = pd.to_numeric(
        dates.values[flags(dates.values.str.fullmatch(SERIAL))].str.replace(",", ".")
    )
    # Read as Excel's, the day counts of SAS and Stata have everyone born 60 years too soon.
    if len(serials) < 20 or serials.quantile(0.95) + reading.serial_zero >= _YEAR_1955:
        reading = replace(reading, first_serial_year=1910)
    day = reading.days(dates.values)[dates.codes]
    in_1900s = replace(reading, last_year=1999).days(dates.values)[dates.codes]
    day = np.where(day > day_number(dt.date.today()), in_1900s, day)
    days, counts = np.unique(day[day > UNREADABLE], return_counts=True)
    zero = np.isin(days, _ZERO_DAYS)
    usual = np.quantile(counts[~zero], 0.99) if (~zero).any() else 1
    heaped = days[zero & (counts > 4 * usual)]
    return np.where(np.isin(day, [*heaped, _ZERO_DAYS.min()]), PLACEHOLDER, day)


def _without_zero_days(day: Ints) -> Ints:
    return np.where(np.isin(day, _ZERO_DAYS), PLACEHOLDER, day)


def _plain_days(dates: Column, order: str) -> Ints:
    return _without_zero_days(Reading(order).days(dates.values))


def _order(sheet: Sheet, dates: Column, blank: Mask) -> str:
    """Whether the day, the month or the year comes first. Raises if the column cannot settle it."""
    open_to_doubt = flags(dates.values.str.fullmatch(_IN_DOUBT)) & ~blank
    rows = dates.frequency() * open_to_doubt
    if not rows.any():
        return "dmy"
    days = _readings(dates, open_to_doubt)
    valid = {order: day > UNREADABLE for order, day in days.items()}
    best, *rivals = sorted(days, key=lambda order: -rows[valid[order]].sum())
    for rival in rivals:
        only_best, only_rival = valid[best] & ~valid[rival], valid[rival] & ~valid[best]
        deciding = rows[only_best].sum()
        if rows[only_rival].sum() > 0.02 * deciding:
            raise InputError(
                f"{sheet.where(dates, (only_rival & open_to_doubt)[dates.codes])}: some dates put "
                "the day first and others the month. Export them one way, or set date_order."
            )
        # One typing error must not decide how a thousand dates are read.
        if deciding < 0.02 * rows[valid[rival] & (days[best] != days[rival])].sum():
            raise InputError(
                f"{sheet.where(dates, open_to_doubt[dates.codes])}: these dates read both ways, as "
                '01/02/2020 does. Set date_order = "dmy" (day first), "mdy" (month first) or '
                '"ymd" under [data].'
            )
    return best


def _readings(dates: Column, open_to_doubt: Mask) -> dict[str, Ints]:
    """The days under each order that the column could be in."""
    days = {order: _plain_days(dates, order) for order in ("dmy", "mdy")}
    doubtful = dates.values[open_to_doubt]
    if not doubtful.str.fullmatch(r"\d\d\D\d\d\D\d\d").all():
        return days
    # 20/03/31 is seldom year first. Where it is, reading days as years scatters the dates.
    ymd = _plain_days(dates, "ymd")
    both = open_to_doubt & (ymd > UNREADABLE) & (days["dmy"] > UNREADABLE)
    tighter = both.any() and ymd[both].std() < days["dmy"][both].std()
    return days | {"ymd": ymd} if tighter or doubtful.str.contains("-").all() else days


def _check_not_half_converted(sheet: Sheet, dates: Column, day: Ints) -> None:
    """Refuses a column in which a spreadsheet has converted only the ambiguous dates.

    Opened in the wrong locale, 03/04 becomes a date with day and month swapped, while 23/04 stays
    as text.
    """
    known = day > UNREADABLE
    as_text = flags(dates.values.str.fullmatch(_IN_DOUBT)) & known
    late = np.asarray(pd.DatetimeIndex((day * known).astype("datetime64[D]")).day > 12)
    converted = known & ~as_text
    if converted.sum() >= 5 and as_text.any() and (late == as_text)[known].all():
        raise InputError(
            f"{sheet.where(dates, converted[dates.codes])}: a spreadsheet has turned only the "
            "dates that read both ways into real dates, and may have swapped their day and "
            "month. Export the column again."
        )
