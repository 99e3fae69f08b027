"""A person's chart, as inline SVG: each scale's scores above their offences, custody and periods.

Positions along the time axis are percentages and heights are pixels, so the chart fits any width
without shrinking its text.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup, escape

from reassess_reports.pages.records import CaseFile, Line
from reassess_reports.pages.scores import points
from reassess_reports.wording import score
from reassess_schema.outputs.change.case_files import Entry
from reassess_schema.study.scale import Scale

_HEAD, _PLOT, _LANE, _AXIS = 36, 80, 32, 38
"""Heights: above a scale's plot, the plot, a lane of events or spells, and the axis."""
_NARROW, _WIDE = 2.9, 1.3
"""The share of the width, in percent, that a digit takes on a phone and on a desk."""
_LONGEST_NAME, _MOST_YEARS, _MANY_POINTS = 20, 6, 30
_LANES = {Entry.OFFENCE: "Offences", Entry.OTHER_EVENT: "Other events", Entry.CUSTODY: "Custody"}


@dataclass(frozen=True)
class _Axis:
    first: int
    last: int

    def __call__(self, day: int | None) -> float:
        """None is the end of a spell that is still open."""
        share = 1 if day is None else (day - self.first) / max(self.last - self.first, 1)
        return round(100 * min(max(share, 0), 1), 2)


def chart(file: CaseFile) -> Markup:
    """Empty if there is nothing to draw."""
    scales = file.records.study.dynamic_scales
    courses = {name: own for name in scales if (own := file.lines("assessments", scale=name))}
    axis = _axis(file, [line.date for own in courses.values() for line in own])
    lanes = _lanes(file, axis)
    if not courses and not lanes:
        return Markup()
    marks, top = list[Markup](), 0
    for name, history in courses.items():
        marks += _course(name, file.records.study.scales[name], history, axis, top)
        top += _HEAD + _PLOT + 4
    plots = top
    for name, lines in lanes.items():
        marks += _lane(name, lines, axis, top)
        top += _LANE
    behind = [*_ticks(file, axis, top + 4), *_through_plots(file, axis, plots)]
    about = "Scores over time, with offences and custody. The text of this page gives each."
    return _tag(
        "svg", Markup().join([*behind, *marks]), height=top + _AXIS, role="img", aria_label=about
    )


def _axis(file: CaseFile, assessed: list[int]) -> _Axis:
    ends = [line.start for line in file.entries(Entry.COMPETING_EVENT)]
    ends = ends or ([file.episode.followed_to] if file.episode else [])
    days = [file.start, *assessed, *ends]
    return _Axis(min(days), max([*days, *(line.start for line in file.lines("timeline"))]))


def _lanes(file: CaseFile, axis: _Axis) -> dict[str, list[Line]]:
    lanes: dict[str, list[Line]] = {}
    for line in sorted(file.lines("timeline"), key=lambda line: [*Entry].index(line.entry)):
        if line.end is None or line.end >= axis.first:
            name = _LANES.get(line.entry, line.name[:1].upper() + line.name[1:])
            lanes.setdefault(name, []).append(line)
    return lanes


def _course(
    name: str, scale: Scale, history: list[Line], axis: _Axis, top: int
) -> Iterator[Markup]:
    def y(value: float) -> float:
        return round(top + _HEAD + _PLOT * (scale.max - value) / (scale.max - scale.min), 1)

    about = f" {score(scale.min)} to {score(scale.max)}"
    about += "" if scale.cutoff is None else f", cut-off {score(scale.cutoff)}"
    yield _tag("text", _short(name) + _tag("tspan", about), y=top + _HEAD - 21, class_="name")
    yield _tag("rect", width="100%", y=top + _HEAD, height=_PLOT, class_="plot")
    if scale.cutoff is not None:
        yield _tag("line", x2="100%", y1=y(scale.cutoff), y2=y(scale.cutoff), class_="cutoff")
    xs, ys = [axis(line.date) for line in history], [y(line.score) for line in history]
    for x1, x2, y1, y2 in zip(xs, xs[1:], ys, ys[1:], strict=False):
        yield _tag("line", x1=f"{x1}%", x2=f"{x2}%", y1=y1, y2=y2, class_="course")
    for x, height in zip(xs, ys, strict=True):
        yield _tag("circle", cx=f"{x}%", cy=height, r=3 if len(xs) <= _MANY_POINTS else 2)
    labels = [points(line.score) for line in history]
    for at, kind in _labelled(xs, ys, max(map(len, labels))).items():
        yield _tag("text", labels[at], x=f"{xs[at]}%", y=round(ys[at] - 7, 1), class_=kind)


def _labelled(xs: list[float], ys: list[float], digits: int) -> dict[int, str]:
    """The points that have room for a value: the latest always, then the first and the highest."""
    kinds: dict[int, str] = {}
    for kind, room in (("value", _NARROW), ("value wide", _WIDE)):
        for at in [len(xs) - 1, 0, ys.index(min(ys)), *reversed(range(len(xs)))]:
            if all(abs(xs[at] - xs[other]) >= room * (digits + 0.5) for other in kinds):
                kinds[at] = kind
    return kinds


def _lane(name: str, lines: list[Line], axis: _Axis, top: int) -> Iterator[Markup]:
    yield _tag("text", _short(name), y=top + 15, class_="name")
    yield _tag("line", x2="100%", y1=top + 25, y2=top + 25, class_="grid")
    for line in lines:
        kind = Entry(line.entry).name.lower()
        if line.entry in (Entry.CUSTODY, Entry.PERIOD):
            yield _bar(line, axis, top + 20, 10, kind)
        else:
            yield _tag("circle", cx=f"{axis(line.start)}%", cy=top + 25, r=5, class_=kind)


def _bar(spell: Line, axis: _Axis, top: int, height: int, kind: str) -> Markup:
    width = max(round(axis(spell.end) - axis(spell.start), 2), 0.5)
    return _tag(
        "rect", x=f"{axis(spell.start)}%", width=f"{width}%", y=top, height=height, class_=kind
    )


def _through_plots(file: CaseFile, axis: _Axis, bottom: int) -> Iterator[Markup]:
    """Custody and offences again behind the scores, so that what came first can be seen."""
    for spell in file.entries(Entry.CUSTODY) if bottom else ():
        yield _bar(spell, axis, _HEAD, bottom - _HEAD - 4, "held")
    for day in sorted({line.start for line in file.entries(Entry.OFFENCE)}) if bottom else ():
        x = f"{axis(day)}%"
        yield _tag("line", x1=x, x2=x, y1=_HEAD, y2=bottom + 25, class_="offence")


def _ticks(file: CaseFile, axis: _Axis, top: int) -> Iterator[Markup]:
    yield _tag("line", x2="100%", y1=top, y2=top, class_="axis")
    years = np.zeros(0, "datetime64[Y]")
    if file.records.study.data.time == "dates":
        first, last = np.array([axis.first, axis.last], "datetime64[D]").astype("datetime64[Y]")
        years = np.arange(first + 1, last + 1)
    for year in years[:: len(years) // _MOST_YEARS + 1]:
        x = f"{axis(int(year.astype('datetime64[D]').astype(int)))}%"
        yield _tag("line", x1=x, x2=x, y1=top, y2=top + 4, class_="axis")
        yield _tag("text", str(year), x=x, y=top + 15, class_="year")
    below = top + (30 if len(years) else 16)
    yield _tag("text", file.records.day(axis.first), y=below)
    if axis.last > axis.first:
        yield _tag("text", file.records.day(axis.last), x="100%", y=below, class_="end")


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def _tag(name: str, content: str = "", **attributes: object) -> Markup:
    """The content is escaped unless it is Markup. No attribute holds users' text."""
    own = "".join(f' {key.strip("_").replace("_", "-")}="{v}"' for key, v in attributes.items())
    return Markup(f"<{name}{own}>{escape(content)}</{name}>" if content else f"<{name}{own}/>")
