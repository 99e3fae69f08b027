"""A chart as a list of marks, laid out once and then set as SVG for a page or PNG for Word.

A chart is laid out at the width of a phone's screen, so nothing is cut off or too small there.
"""

import io
import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from html import escape
from importlib.metadata import distribution
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

BLUE, ORANGE, GREY, PALE, INK = "#0b5d94", "#c75200", "#6f7780", "#c9d6e0", "#1c2329"
GREEN, FAINT, WHITE = "#00805f", "#e9eef2", "#ffffff"
WIDTH, LINE = 340, 14
"""In pixels: a chart's usual width, and the height of a line of its text."""
_FONT_SIZE, _DASH = 12, 4
_DPI = 300
_FINE = _DPI / 96
"""A PNG's dots to a pixel, of which an inch has 96."""

Point = tuple[float, float]


@dataclass(frozen=True)
class Stroke:
    points: Sequence[Point]
    colour: str = BLUE
    width: float = 1.5
    dashed: bool = False


@dataclass(frozen=True)
class Area:
    points: Sequence[Point]
    colour: str = PALE


@dataclass(frozen=True)
class Dot:
    at: Point
    colour: str = BLUE
    hollow: bool = False
    radius: float = 3.2


@dataclass(frozen=True)
class Label:
    at: Point
    """The middle of its height."""
    text: str
    anchor: str = "middle"
    """`start`, `middle` or `end`, as in SVG."""
    colour: str = INK
    bold: bool = False


Mark = Stroke | Area | Dot | Label


@dataclass(frozen=True)
class Chart:
    marks: Sequence[Mark]
    height: float
    width: int = WIDTH

    @cached_property
    def svg(self) -> bytes:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {self.height:.0f}" '
            f'font-family="Arial, Liberation Sans, Helvetica, sans-serif" font-size="{_FONT_SIZE}">'
            f"{''.join(map(_element, self.marks))}</svg>"
        ).encode()

    @cached_property
    def png(self) -> bytes:
        image = Image.new("RGB", _fine((self.width, self.height)), WHITE)
        pen = ImageDraw.Draw(image)
        for mark in self.marks:
            _paint(pen, mark)
        image.save(stream := io.BytesIO(), "PNG", compress_level=1, dpi=(_DPI, _DPI))
        return stream.getvalue()


def box(left: float, top: float, right: float, bottom: float, colour: str) -> Area:
    return Area([(left, top), (right, top), (right, bottom), (left, bottom)], colour)


@lru_cache(4096)
def text_width(text: str) -> float:
    """In the PNG's font, with room for a browser's wider capitals and for East Asian letters."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return _font().getlength(text) / _FINE + wide * _FONT_SIZE / 2 + sum(map(str.isupper, text))


def wrapped(text: str, width: float, most: int = 4) -> list[str]:
    """Users' text, made safe for XML and broken into lines that fit."""
    rest = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    lines: list[str] = []
    while text_width(rest) > width and len(rest) > 1:
        fits = next(n for n in range(1, len(rest)) if text_width(rest[: n + 1]) > width)
        if len(lines) == most - 1:
            return [*lines, rest[: max(fits - 2, 1)] + "…"]
        cut = space if (space := rest.rfind(" ", 0, fits + 1)) > 0 else fits
        lines.append(rest[:cut])
        rest = rest[cut:].lstrip()
    return [*lines, rest]


def paragraph(lines: Sequence[str], x: float, top: float, anchor: str = "middle") -> list[Mark]:
    return [Label((x, top + LINE * (i + 0.5)), text, anchor) for i, text in enumerate(lines)]


@cache
def _font() -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accents or minus sign. This one is installed wherever we are.
    font = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    size, layout = 0.94 * _FONT_SIZE * _FINE, ImageFont.Layout.BASIC
    return ImageFont.truetype(str(font), size, layout_engine=layout)


def _element(mark: Mark) -> str:
    match mark:
        case Stroke(points, colour, width, dashed):
            dashes = f' stroke-dasharray="{_DASH}"' if dashed else ""
            look = f'fill="none" stroke="{colour}" stroke-width="{width}"{dashes}'
            return f'<polyline points="{_listed(points)}" {look}/>'
        case Area(points, colour):
            return f'<polygon points="{_listed(points)}" fill="{colour}"/>'
        case Dot((x, y), colour, hollow, radius):
            look = f'fill="{WHITE if hollow else colour}" stroke="{colour}"'
            return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" {look}/>'
        case Label((x, y), text, anchor, colour, bold):
            place = f'x="{x:.1f}" y="{y + 0.35 * _FONT_SIZE:.1f}" text-anchor="{anchor}"'
            weight = ' font-weight="bold"' if bold else ""
            return f'<text {place} fill="{colour}"{weight}>{escape(text)}</text>'


def _listed(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _paint(pen: ImageDraw.ImageDraw, mark: Mark) -> None:
    match mark:
        case Stroke(points, colour, width, dashed):
            for part in _dashes(points) if dashed else [points]:
                pen.line([_fine(point) for point in part], colour, round(width * _FINE))
        case Area(points, colour):
            pen.polygon([_fine(point) for point in points], colour)
        case Dot((x, y), colour, hollow, radius):
            corners = [_fine((x + side, y + side)) for side in (-radius, radius)]
            pen.ellipse(corners, WHITE if hollow else colour, colour, round(_FINE))
        case Label(at, text, anchor, colour, bold):
            side = {"start": "lm", "middle": "mm", "end": "rm"}[anchor]
            pen.text(_fine(at), text, colour, _font(), side, stroke_width=int(bold))


def _fine(point: Point) -> tuple[int, int]:
    return round(point[0] * _FINE), round(point[1] * _FINE)


def _dashes(points: Sequence[Point]) -> Iterator[Sequence[Point]]:
    for (x0, y0), (x1, y1) in pairwise(points):
        steps = 2 * math.ceil(math.dist((x0, y0), (x1, y1)) / (2 * _DASH))
        along = [(x0 + (x1 - x0) * i / steps, y0 + (y1 - y0) * i / steps) for i in range(steps)]
        yield from zip(along[::2], along[1::2], strict=True)
