"""Bars, intervals and calibration: charts that serve many sections."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from reassess_reports.render.charts.axes import Axis, Frame, ruled, titled
from reassess_reports.render.charts.canvas import (
    BLUE,
    FAINT,
    GREY,
    LINE,
    ORANGE,
    PALE,
    WIDTH,
    Chart,
    Dot,
    Label,
    Mark,
    Point,
    Stroke,
    box,
    paragraph,
    text_width,
    wrapped,
)

Estimate = tuple[float, float, float]
"""A value, and the ends of its interval."""

_WIDEST_NAME, _PANELS = 145, 3


def _rows(names: Sequence[str]) -> tuple[list[Mark], float, list[float], float]:
    """Names down the left. Also where they end, the middle of each one's row, and the bottom."""
    lines = [wrapped(name, _WIDEST_NAME) for name in names]
    right = max(text_width(line) for name in lines for line in name)
    marks: list[Mark] = []
    middles, top = [], 0.0
    for name in lines:
        marks += paragraph(name, right, top + 3, "end")
        middles.append(top + 3 + LINE * len(name) / 2)
        top += LINE * len(name) + 6
    return marks, right + 8, middles, top


def bars(
    names: Sequence[str],
    values: Sequence[float],
    texts: Sequence[str],
    axis: str,
    strong: Sequence[bool] | None = None,
) -> Chart:
    marks, left, middles, bottom = _rows(names)
    scale = (WIDTH - left - max(map(text_width, texts)) - 6) / max(*values, 1e-9)
    for i, y in enumerate(middles):
        end = left + scale * values[i]
        marks.append(box(left, y - 7, end, y + 7, BLUE if not strong or strong[i] else PALE))
        marks.append(Label((end + 4, y), texts[i], "start"))
    return titled(marks, bottom + 2, axis)


def intervals(
    names: Sequence[str],
    estimates: Sequence[Estimate],
    axis: str,
    *,
    around: float,
    clear: Sequence[bool] | None = None,
) -> Chart:
    """Around a line at 1 for ratios, or at any other value. Those not `clear` are hollow."""
    marks, left, middles, bottom = _rows(names)
    scale = Axis.around([around, *(end for ends in estimates for end in ends)], around == 1)
    right = WIDTH - 10
    marks += ruled(scale, left, right, 0, bottom)
    same = scale.place(around, left, right)
    marks.append(Stroke([(same, 0), (same, bottom)], GREY, 1, dashed=True))
    for i, y in enumerate(middles):
        value, low, high = ((scale.place(end, left, right), y) for end in estimates[i])
        colour = ORANGE if clear and clear[i] else BLUE
        marks += [Stroke([low, high], colour), Dot(value, colour, bool(clear and not clear[i]))]
    return titled(marks, bottom + 20, axis)


def panels(points: Sequence[Point], lines: Mapping[str, Sequence[Point]], axis: str) -> Chart:
    """A small panel for each named line of steps, all with the same points and the same axes."""
    every = [*points, *(point for line in lines.values() for point in line)]
    across, up = (Axis.around(values) for values in zip(*every, strict=True))
    width, height = WIDTH / _PANELS, 62
    marks: list[Mark] = []
    for i, (name, line) in enumerate(lines.items()):
        left, top = width * (i % _PANELS), height * (i // _PANELS) + LINE
        sides = (left + 4, left + width - 8), (top + height - LINE - 6, top + 2)
        placed, dots = (
            [(across.place(x, *sides[0]), up.place(y, *sides[1])) for x, y in own]
            for own in (line, points)
        )
        steps = [end for (x, y), (to, _) in pairwise(placed) for end in ((x, y), (to, y))]
        marks.append(box(left, top, left + width - 6, top + height - LINE - 4, FAINT))
        marks += [Label((left, top - LINE / 2), name, "start"), Stroke(steps)]
        marks += [Dot(dot, ORANGE, radius=2) for dot in dots]
    return titled(marks, height * -(-len(lines) // _PANELS), axis)


def calibration(expected: Sequence[float], observed: Sequence[Estimate]) -> Chart:
    """Rates in 100, about the line on which they agree."""
    axis = Axis.around([0, *expected, *(high for _, _, high in observed)])
    frame = Frame(axis, axis, ("Stated risk, in 100", "Reoffended, in 100"), height=170)
    marks: list[Mark] = [Stroke([frame.at(0, 0), frame.at(axis.high, axis.high)], GREY, 1, True)]
    for x, (value, low, high) in zip(expected, observed, strict=True):
        marks += [Stroke([frame.at(x, low), frame.at(x, high)]), Dot(frame.at(x, value))]
    return frame.chart(marks)
