"""Charts put marks where their values are, and keep all their text inside."""

import io
import math

import pytest
from PIL import Image

from reassess_reports.render.charts import estimates
from reassess_reports.render.charts.canvas import BLUE, WIDTH, Area, Dot, Label

NAMES = ["INDIGENOUS: MÉTIS WOMEN", "x" * 90, "<b>$a$ & \x01", "北部地区办事处北部地区办事处", ""]
RATIOS = [(2, 1, 4), (0.5, 1e-30, math.inf), (1, 1, 1), (5, 2, 10), (1.2, 1.1, 1.3)]
CHARTS = {
    "bars": estimates.bars(
        NAMES, [1, 2, 0, 4e6, 5], ["1", "2", "hidden", "4,000,000", "5"], "a " * 60
    ),
    "ratios": estimates.intervals(NAMES, RATIOS, "Ratio", around=1),
    "flat": estimates.intervals(["a"], [(0, 0, 0)], "Difference", around=0),
    "calibration": estimates.calibration([0, 99], [(0, 0, 0), (90, 5, 100)]),
}


def labels(chart):
    return {mark.text: mark.at for mark in chart.marks if isinstance(mark, Label)}


def test_a_bar_is_as_long_as_its_value_in_both_forms():
    chart = estimates.bars(["a", "b"], [1, 3], ["1", "3"], "People")
    boxes = [mark.points for mark in chart.marks if isinstance(mark, Area)]
    short, long = (box[1][0] - box[0][0] for box in boxes)
    assert long == pytest.approx(3 * short)
    image = Image.open(io.BytesIO(chart.png))
    blue, fine = tuple(bytes.fromhex(BLUE[1:])), image.width / WIDTH
    middle = round(fine * (boxes[1][0][1] + boxes[1][2][1]) / 2)
    painted = sum(image.getpixel((x, middle)) == blue for x in range(image.width))
    assert painted == pytest.approx(long * fine, abs=2)


@pytest.mark.parametrize(("around", "ends"), [(1, (2, 0.4, 6)), (0, (2, -3, 5))])
def test_a_dot_stands_over_its_tick(around, ends):
    chart = estimates.intervals(["a"], [ends], "", around=around)
    (dot,) = (mark for mark in chart.marks if isinstance(mark, Dot))
    assert dot.at[0] == pytest.approx(labels(chart)["2"][0])


def test_higher_values_are_drawn_higher():
    chart = estimates.calibration([10, 40], [(10, 5, 15), (20, 10, 30)])
    dot = [mark for mark in chart.marks if isinstance(mark, Dot)][-1]
    ticks = [mark for mark in chart.marks if isinstance(mark, Label)]
    up = {tick.text: tick.at[1] for tick in ticks if tick.anchor == "end"}
    assert dot.at == pytest.approx((labels(chart)["40"][0], up["20"]))
    assert up["20"] < up["10"]


@pytest.mark.parametrize("name", CHARTS)
def test_awkward_values_and_names_can_be_drawn(name):
    assert Image.open(io.BytesIO(CHARTS[name].png)).width > WIDTH
    assert not any(bad in CHARTS[name].svg for bad in (b"nan", b"inf", b"<b>", b"\x01"))


def test_a_browser_keeps_every_label_inside(browser):
    page = browser.new_page()
    page.set_content("".join(chart.svg.decode() for chart in CHARTS.values()))
    outside = page.eval_on_selector_all(
        "text",
        """all => all.filter(text => {
            const own = text.getBBox(), whole = text.ownerSVGElement.viewBox.baseVal;
            return own.x < -0.5 || own.x + own.width > whole.width + 0.5
                || own.y < -0.5 || own.y + own.height > whole.height + 0.5;
        }).map(text => text.textContent)""",
    )
    assert page.locator("text").count() > 40
    assert outside == []
