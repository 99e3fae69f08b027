"""Axes with round ticks, and the frame that two of them make."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reassess_reports.render.charts.canvas import (
    FAINT,
    GREY,
    LINE,
    WIDTH,
    Chart,
    Label,
    Mark,
    Point,
    Stroke,
    paragraph,
    text_width,
    wrapped,
)

_MOST_TICKS = 6
_WIDEST_RATIO = 1000


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`. One of ratios is logarithmic."""

    low: float
    high: float
    ratio: bool = False

    @classmethod
    def around(cls, values: Iterable[float], ratio: bool = False) -> "Axis":
        finite = [value for value in values if math.isfinite(value)]
        low, high = min(finite), max(finite)
        if ratio:
            low, high = max(min(low, 1), 1 / _WIDEST_RATIO), min(max(high, 1), _WIDEST_RATIO)
            room = (high / low) ** 0.05 if high > low else 1.1
            return cls(low / room, high * room, True)
        room = 0.05 * (high - low) or 1
        return cls(low - room if low else 0, high + room)

    def place(self, value: float, start: float, end: float) -> float:
        """Between two pixels. A value beyond the axis is drawn at its end."""
        ends = (min(max(value, self.low), self.high), self.low, self.high)
        at, low, high = map(math.log, ends) if self.ratio else ends
        return start + (end - start) * (at - low) / (high - low)

    def ticks(self) -> dict[float, str]:
        return {tick: f"{round(tick, 9) + 0.0:,g}".replace("-", "−") for tick in self._round()}

    def _round(self) -> list[float]:
        if self.ratio and self.high / self.low > 4:
            steps = (1, 2, 5) if self.high / self.low < 60 else (1,)
            ticks = [step * 10.0**power for power in range(-3, 4) for step in steps]
            inside = [tick for tick in ticks if self.low <= tick <= self.high]
            return inside[:: math.ceil(len(inside) / _MOST_TICKS)]
        least = (self.high - self.low) / (_MOST_TICKS - 1)
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
        first, last = math.ceil(self.low / step), math.floor(self.high / step)
        return [step * i for i in range(first, last + 1)]


def ruled(axis: Axis, left: float, right: float, top: float, bottom: float) -> Iterator[Mark]:
    """A horizontal axis, with a faint line up from each tick. No two numbers touch."""
    free = -math.inf
    for value, text in axis.ticks().items():
        x, half = axis.place(value, left, right), text_width(text) / 2
        yield Stroke([(x, top), (x, bottom)], FAINT, 1)
        if x - half > free:
            yield Label((min(x, WIDTH - half), bottom + 10), text)
            free = x + half + 3
    yield Stroke([(left, bottom), (right, bottom)], GREY, 1)


def titled(marks: Iterable[Mark], bottom: float, title: str) -> Chart:
    """With the title of its horizontal axis under it."""
    lines = wrapped(title, WIDTH)
    return Chart([*marks, *paragraph(lines, WIDTH / 2, bottom)], bottom + LINE * len(lines) + 2)


class Frame:
    """Two axes. The vertical one's title stands above it, where it is read upright."""

    def __init__(self, x: Axis, y: Axis, titles: tuple[str, str], height: float = 130) -> None:
        self.x, self.y, self.title, self.heading = x, y, titles[0], wrapped(titles[1], WIDTH)
        self.left = max(map(text_width, y.ticks().values()), default=0) + 8
        self.right, self.top = WIDTH - 8, LINE * len(self.heading) + 10
        self.bottom = self.top + height

    def at(self, x: float, y: float) -> Point:
        return self.x.place(x, self.left, self.right), self.y.place(y, self.bottom, self.top)

    def chart(self, marks: Iterable[Mark]) -> Chart:
        grid = paragraph(self.heading, 0, 0, "start")
        for value, text in self.y.ticks().items():
            y = self.y.place(value, self.bottom, self.top)
            grid.append(Stroke([(self.left, y), (self.right, y)], FAINT, 1))
            grid.append(Label((self.left - 5, y), text, "end"))
        grid += ruled(self.x, self.left, self.right, self.top, self.bottom)
        return titled([*grid, *marks], self.bottom + 20, self.title)
