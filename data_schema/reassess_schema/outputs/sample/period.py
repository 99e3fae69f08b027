"""The span of time that the records cover."""

from reassess_schema.outputs.columns import count, day
from reassess_schema.outputs.spec import Absent, TableSpec

PERIOD = TableSpec(
    "period",
    None,
    "the years that the records cover; not the first day, which is one person's",
    [
        count(
            "first_year", "the year of the earliest start", key=True, blank=Absent.NOT_APPLICABLE
        ),
        count("last_year", "the year in which follow-up ends", blank=Absent.NOT_APPLICABLE),
        day("last_day", "the day on which the records end, where that is known"),
    ],
)
