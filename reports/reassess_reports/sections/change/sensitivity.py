"""The classical index under other choices: of index, of reliability and of reassessment."""

from collections.abc import Callable

from reassess_reports import wording
from reassess_reports.document import Figure, Fold, fold, table
from reassess_reports.render.charts import grids
from reassess_reports.view import Row, View

_MOVED: dict[str, Callable[[Row], object]] = {
    "Improved": lambda r: wording.count(r, "improved"),
    "Deteriorated": lambda r: wording.count(r, "deteriorated"),
}


def other_choices(view: View) -> Fold | None:
    return fold(
        "The classical index, under other choices",
        table(
            "First score against last, by each index. A flag is not a verdict.",
            view.rows("change_by_method"),
            {"Index": lambda r: wording.METHOD_NAMES[r["method"]], **_MOVED},
        ),
        table(
            "What the counts would be at each of these reliabilities.",
            view.rows("change_by_reliability"),
            {
                "Reliability": lambda r: wording.number(r["reliability"]),
                "SEM": lambda r: wording.number(r["sem"]),
                **_MOVED,
            },
        ),
        table(
            "Each reassessment against the first. The more often people are looked at, the more "
            "are flagged by chance.",
            view.rows("change_by_look"),
            {
                "Reassessment": lambda r: r["reassessment"],
                **_MOVED,
                "Reassessed": lambda r: wording.count(r, "episodes"),
                "Flagged so far": lambda r: wording.count(r, "ever_flagged"),
                "Flagged so far by chance, in 100": lambda r: wording.per_100(
                    r["chance_ever_flagged"]
                ),
            },
        ),
        _first_against_last(view),
    )


def _first_against_last(view: View) -> Figure | None:
    cells = [row for row in view.rows("first_against_last") if row["people"]]
    if len(cells) < 2:
        return None
    jt = view.definition.change_method == "jt"
    band = view.row("measurement", used=True)["smallest_reliable_change"] if jt else None
    counts = {(row["first_from"], row["last_from"]): int(row["people"]) for row in cells}
    caption = wording.joined(
        f"Darker squares hold more {wording.unit(view)}.",
        wording.only_if(not view.exact, "Those with very few are left out."),
        wording.only_if(band, "At a typical score, change beyond the dashed lines is reliable."),
    )
    return Figure(
        grids.first_against_last(counts, cells[0]["width"], band or None),
        caption,
        "A grid of first scores against last scores. The counts are in "
        "tables/first_against_last.csv.",
    )
