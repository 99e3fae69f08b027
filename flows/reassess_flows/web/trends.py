"""A study's main findings over its past analyses.

They come from the shareable tables alone, so the charts show nothing that a shared report hides.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from reassess_flows.runs.guards import same_settings
from reassess_reports import wording
from reassess_reports.render.charts.axes import Axis
from reassess_reports.render.charts.canvas import GREY, PALE, Chart, Dot, Label, Mark, Stroke
from reassess_reports.store.reading import StoredRun
from reassess_reports.view import Row
from reassess_schema.errors import InputError
from reassess_schema.outputs.risk.model import FULL_MODEL

MOST_RUNS = 12
_TABLES = ("scores", "analysed", "advice", "models", "risk_accuracy")
_WIDTH, _TOP, _BOTTOM = 200, 5, 50


@dataclass(frozen=True)
class Figure:
    text: str = "not shown"
    span: tuple[float, ...] = ()
    """The value, and then the ends of its interval. Empty if it is hidden or unknown."""


@dataclass(frozen=True)
class Trend:
    title: str
    days: Sequence[str]
    figures: Sequence[Figure]

    @property
    def in_words(self) -> str:
        pairs = zip(self.days, self.figures, strict=True)
        return "; ".join(f"{day}: {figure.text}" for day, figure in pairs)

    @property
    def chart(self) -> Chart:
        """A dot and its interval for each run. A run with no figure leaves a gap in the line."""
        spans = [figure.span for figure in self.figures]
        ends = [end for span in spans for end in span]
        # A count has no interval to set the scale by, so it is drawn from zero.
        axis = Axis.around(ends if any(span[1:] for span in spans) else [0, *ends])
        runs = Axis(-0.25, len(spans) - 0.75)
        points = [
            [(runs.place(i, 0, _WIDTH), axis.place(end, _BOTTOM, _TOP)) for end in span]
            for i, span in enumerate(spans)
        ]
        marks: list[Mark] = [Stroke([(0, _BOTTOM + 4), (_WIDTH, _BOTTOM + 4)], PALE, 1)]
        marks += [Stroke(run[1:], PALE, 5) for run in points if run[1:]]
        marks += [Stroke([one[0], other[0]]) for one, other in pairwise(points) if one and other]
        marks += [Dot(run[0]) for run in points if run]
        marks.append(Label((0, _BOTTOM + 14), self.days[0], "start", GREY))
        marks.append(Label((_WIDTH, _BOTTOM + 14), self.days[-1], "end", GREY))
        return Chart(marks, _BOTTOM + 22, _WIDTH)


def trends(days: Mapping[Path, str]) -> list[Trend]:
    """Of these folders, oldest first. Runs with other settings than the last are left out."""
    read = {}
    for folder in list(days)[-MOST_RUNS:]:
        with suppress(InputError, OSError, ValueError, LookupError):  # deleted, or damaged
            read[folder] = StoredRun.open(folder), _findings(folder)
    runs = [run for run, _ in read.values()]
    alike = {
        folder: found
        for folder, (run, found) in read.items()
        if same_settings(runs[-1].study, run, "scales", "outcomes", "analysis")
    }
    titles = dict.fromkeys(t for found in alike.values() for t in found if found[t].span)
    dates = [days[folder] for folder in alike]
    return [Trend(t, dates, [found.get(t, Figure()) for found in alike.values()]) for t in titles]


@lru_cache(maxsize=256)
def _findings(folder: Path) -> dict[str, Figure]:
    """By title. A run that wrote no shareable files has no tables here, and so no figures."""
    run = StoredRun.open(folder)
    lead = run.shared(run.study, _TABLES).lead
    sizes, advised = lead.row("analysed"), lead.row("models", rule=lead.row("advice")["rule"])
    auc = lead.row("risk_accuracy", model=FULL_MODEL, metric="auc")
    return {
        "People analysed": _figure(sizes, "people", 0),
        f"People who reoffended ({lead.outcome})": _figure(sizes, "reoffended", 0),
        f"Hazard ratio a point of {lead.scale}": _figure(advised, "hr", 2),
        "AUC of the risks": _figure(auc, "value", 2),
    }


def _figure(row: Row, key: str, digits: int) -> Figure:
    if not row.has(key):
        return Figure()
    if not digits:
        return Figure(f"about {wording.count(row, key)}", (row[key],))
    return Figure(wording.interval(row, key, digits), row.with_bounds(key) or (row[key],))
