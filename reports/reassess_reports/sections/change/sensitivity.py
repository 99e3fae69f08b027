"""The classical index under other choices: of index, of reliability and of reassessment."""

from collections.abc import Callable

from reassess_reports import wording
from reassess_reports.document import Fold, fold, table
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
    )
