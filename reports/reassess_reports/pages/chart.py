"""A person's chart: each scale's scores above their offences, custody and periods."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reassess_reports.pages.records import AWAY, CaseFile, Line, Records, label_of
from reassess_reports.pages.scores import points
from reassess_reports.pages.status import OFFENCES
from reassess_reports.render.charts.axes import Axis
from reassess_reports.render.charts.canvas import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    Chart,
    Dot,
    Label,
    Mark,
    Point,
    Stroke,
    box,
    text_width,
    wrapped,
)
from reassess_reports.wording import score
from reassess_schema.outputs.change.case_files import Entry
from reassess_schema.study.scale import Scale

MARGIN = 14
"""In pixels, at each side: room for the value over a first or last score."""
_HEAD, _PLOT, _LANE, _AXIS = 36, 80, 32, 38
"""Heights: above a scale's plot, the plot, a lane of events or spells, and the axis."""
_NAME_SHARE, _MOST_YEARS, _MANY_POINTS = 0.45, 6, 30
_LANES = {Entry.OFFENCE: OFFENCES, Entry.OTHER_EVENT: "Other events", Entry.CUSTODY: "Custody"}


@dataclass(frozen=True)
class _TimeAxis:
    first: int
    last: int
    right: float

    def __call__(self, day: int | None) -> float:
        """None is the end of a spell that is still open."""
        days = Axis(self.first, max(self.last, self.first + 1))
        return self.right if day is None else days.place(day, MARGIN, self.right)

    def rule(self, y: float, colour: str, dashed: bool = False) -> Stroke:
        return Stroke([(MARGIN, y), (self.right, y)], colour, 1, dashed)

    def bar(self, spell: Line, top: float, bottom: float, colour: str) -> Mark:
        left = self(spell.start)
        return box(left, top, max(self(spell.end), left + 3), bottom, colour)

    def name(self, text: str, y: float) -> Label:
        (short,) = wrapped(text, _NAME_SHARE * self.right, most=1)
        return Label((MARGIN, y), short, "start", bold=True)


def chart(file: CaseFile, width: int) -> Chart | None:
    """Laid out at this many pixels. None if there is nothing to draw."""
    study = file.records.study
    scored = {name: file.lines("assessments", scale=name) for name in study.dynamic_scales}
    histories = {name: history for name, history in scored.items() if history}
    assessed = [line.date for history in histories.values() for line in history]
    axis = _TimeAxis(*_extent(file, assessed), width - MARGIN)
    lanes = _lanes(file, axis.first)
    if not histories and not lanes:
        return None
    marks, top = list[Mark](), 0
    for name, history in histories.items():
        marks += _scores(name, study.scales[name], history, axis, top + _HEAD)
        top += _HEAD + _PLOT + 4
    behind = list(_behind_scores(file, axis, top)) if histories else []
    away = [spell for status in AWAY for spell in file.spells_away(status)]
    for name, lines in lanes.items():
        marks += _lane(name, lines, away, axis, top)
        top += _LANE
    return Chart([*behind, *marks, *_dates(file.records, axis, top + 4)], top + _AXIS, width)


def _extent(file: CaseFile, assessed: list[int]) -> tuple[int, int]:
    ends = [line.start for line in file.entries(Entry.COMPETING_EVENT)]
    ends = ends or ([file.episode.followed_to] if file.episode else [])
    days = [file.start, *assessed, *ends]
    return min(days), max([*days, *(line.start for line in file.lines("timeline"))])


def _lanes(file: CaseFile, first_day: int) -> dict[str, list[Line]]:
    lanes: dict[str, list[Line]] = {}
    for line in sorted(file.lines("timeline"), key=lambda line: [*Entry].index(line.entry)):
        if line.end is None or line.end >= first_day:
            name = _LANES.get(line.entry, label_of(line.name))
            lanes.setdefault(name, []).append(line)
    return lanes


def _scores(
    name: str, scale: Scale, history: list[Line], axis: _TimeAxis, top: int
) -> Iterator[Mark]:
    scores, bottom = Axis(scale.min, scale.max), top + _PLOT
    about = f"{score(scale.min)} to {score(scale.max)}"
    if scale.cutoff is not None:
        about += f", cut-off {score(scale.cutoff)}"
        yield axis.rule(scores.place(scale.cutoff, bottom, top), GREY, dashed=True)
    yield (title := axis.name(name, top - 25))
    yield Label((MARGIN + text_width(title.text) + 8, top - 25), about, "start", GREY)
    corners = box(MARGIN, top, axis.right, bottom, PALE).points
    yield Stroke([*corners, corners[0]], PALE, 1)
    places = [(axis(line.date), scores.place(line.score, bottom, top)) for line in history]
    yield Stroke(places, BLUE, 2)
    yield from (Dot(at, radius=2.5 if len(places) <= _MANY_POINTS else 1.5) for at in places)
    yield from _values(places, [points(line.score) for line in history])


def _values(places: list[Point], texts: list[str]) -> list[Label]:
    """Over the points that have room for one: the latest always, then the first and the highest."""
    room, labels = max(map(text_width, texts)) + 4, list[Label]()
    highest = min(range(len(places)), key=lambda i: places[i][1])
    for i in [-1, 0, highest, *reversed(range(len(places)))]:
        x, y = places[i]
        if all(abs(x - label.at[0]) >= room for label in labels):
            labels.append(Label((x, y - 11), texts[i]))
    return labels


def _lane(
    name: str, lines: list[Line], away: list[Line], axis: _TimeAxis, top: int
) -> Iterator[Mark]:
    middle = top + 25
    yield axis.name(name, top + 11)
    yield axis.rule(middle, PALE)
    for line in lines:
        if line.entry in (Entry.CUSTODY, Entry.PERIOD):
            colour = GREY if line in away else GREEN
            yield axis.bar(line, middle - 5, middle + 5, colour)
        else:
            colour = ORANGE if line.entry == Entry.OFFENCE else INK
            yield Dot((axis(line.start), middle), colour, line.entry == Entry.OTHER_EVENT, 4.5)


def _behind_scores(file: CaseFile, axis: _TimeAxis, bottom: int) -> Iterator[Mark]:
    """Custody and offences again, so that what came first can be seen."""
    yield from (axis.bar(spell, _HEAD, bottom - 4, FAINT) for spell in file.entries(Entry.CUSTODY))
    for x in sorted({axis(line.start) for line in file.entries(Entry.OFFENCE)}):
        yield Stroke([(x, _HEAD), (x, bottom + 25)], ORANGE, 1)


def _dates(records: Records, axis: _TimeAxis, top: int) -> Iterator[Mark]:
    yield axis.rule(top, GREY)
    years = np.zeros(0, "datetime64[Y]")
    if records.study.data.time == "dates":
        first, last = np.array([axis.first, axis.last], "datetime64[D]").astype("datetime64[Y]")
        years = np.arange(first, last, np.timedelta64(1, "Y")) + np.timedelta64(1, "Y")
    for year in years[:: len(years) // _MOST_YEARS + 1]:
        x = axis(int(year.astype("datetime64[D]").astype(int)))
        yield Stroke([(x, top), (x, top + 4)], GREY, 1)
        yield Label((x, top + 12), str(year), colour=GREY)
    below = top + (26 if len(years) else 12)
    yield Label((MARGIN, below), records.day(axis.first), "start", GREY)
    if axis.last > axis.first:
        yield Label((axis.right, below), records.day(axis.last), "end", GREY)
