"""Reoffending by official level and by band of scores, and how well those rank people."""

from reassess_schema.outputs.columns import (
    EVENTS,
    HORIZON,
    NON_EVENTS,
    OUTCOME,
    OUTCOMES,
    PAIR,
    PEOPLE,
    SCALE,
    P,
    each,
    estimate,
    expected_over_rate,
    flag,
    interval,
    label,
    mean,
    number_label,
    one_of,
    people,
    poolable,
    rate,
    record_label,
    verdict,
)
from reassess_schema.outputs.conclusions import Rate
from reassess_schema.outputs.spec import Absent, TableSpec
from reassess_schema.parts import Part

REOFFENDED = [
    PEOPLE,
    people("reoffended", "of those, people who reoffended in time", rests_on=("non_events",)),
    NON_EVENTS,
    *interval(rate("rate", "the Aalen–Johansen share who reoffended")),
]
_WITHIN = each(HORIZON, key=True)
_COLUMN = label("column", "the column of groups", key=True)
_GROUP = record_label("group", "the group; blank for everyone", key=True, names_from="column")
_OF_RATERS = flag("of_raters", "whether the groups are staff", exact_only=True, optional=True)
_EXPECTED = estimate("expected", "the mean published rate")
_EO = interval(expected_over_rate("eo", "expected ÷ observed"))
_SIZE = ("people", "smaller_people")
_COUNTS = (*_SIZE, "reoffended", "non_events", "smaller_events")
_RATES = [
    *_WITHIN,
    _GROUP,
    *each(PEOPLE, rests_on=_SIZE),
    *each(REOFFENDED[1], rests_on=_COUNTS),
    *REOFFENDED[3:],
    _COLUMN,
    rate("share", "`people` as a share of the group", of=("group_people",), rests_on=_SIZE),
    *each(
        *each(_EXPECTED, rests_on=_SIZE),
        *_EO,
        verdict("step", f"against the row before: {one_of(Rate)}", rests_on=(*_COUNTS, "before")),
        *interval(
            mean("risk_ratio", "`rate` ÷ the median person's", rests_on=(*_COUNTS, "median"))
        ),
        optional=True,
        blank=Absent.NOT_APPLICABLE,
    ),
    *each(
        NON_EVENTS,
        people("group_people", "people in the group"),
        people("smaller_people", "people in this cell of all the groups that have fewer there"),
        people("smaller_events", "the same for those with, or if fewer without, an event"),
        people("before", "the fewer of those with and without an event, in the row before"),
        people("median", "the same in the median person's row"),
        _OF_RATERS,
        exact_only=True,
        optional=True,
    ),
]

OFFICIAL_LEVELS = TableSpec(
    "official_levels",
    Part.ACCURACY,
    "reoffending at each official level, for everyone and by group",
    [
        OUTCOME,
        label("basis", "`calculated` or `final`", key=True),
        label("level", "the official level", key=True),
        _RATES,
        SCALE,
    ],
    rests_on=_COUNTS,
    listed_if=("group_people",),
    private_if="of_raters",
)
SCORE_BANDS = TableSpec(
    "score_bands",
    Part.ACCURACY,
    "the same in each band of every scale's scores, from the least risky",
    [
        PAIR,
        number_label("from_score", "the first score listed in the band", key=True),
        number_label("to_score", "the last"),
        _RATES,
    ],
    rests_on=_COUNTS,
    listed_if=("group_people",),
    private_if="of_raters",
)
INSTRUMENT_SAMPLE = TableSpec(
    "instrument_sample",
    Part.ACCURACY,
    "who is counted in `official_levels` and `score_bands`, and the horizon that reports lead with",
    [
        PAIR,
        HORIZON,
        people("people", "people counted"),
        people("unscored", "people who never had a level or a score"),
        people("left_out", "people whose follow-up stopped on or before their clock's start"),
        people("left_out_events", "of those, people who had reoffended", rests_on=("others",)),
        people("others", "the rest of those", exact_only=True),
    ],
    rests_on=("people",),
)
FIRST_SCORE_AUC = TableSpec(
    "first_score_auc",
    Part.ACCURACY,
    "how well the level or score that people began with ranks them",
    [
        PAIR,
        _WITHIN,
        OUTCOMES,
        each(
            *interval(poolable("auc", "the IPCW AUC")),
            *interval(estimate("harrell_c", "Harrell's C, on follow-up to the horizon")),
            *interval(estimate("cohens_d", "Cohen's d, of reoffenders against the others")),
            optional=True,
        ),
    ],
)
INSTRUMENT_GROUPS = TableSpec(
    "instrument_groups",
    Part.ACCURACY,
    "each group's rate of reoffending against that of others at the same level or score",
    [
        PAIR,
        _COLUMN,
        _GROUP,
        each(*interval(estimate("rate_ratio", "the Mantel–Haenszel ratio")), P, optional=True),
        each(
            PEOPLE,
            people("fewest", "the fewest with or without an event, in the group or outside it"),
            _OF_RATERS,
            exact_only=True,
        ),
    ],
    listed_if=("people",),
    private_if="of_raters",
)
PUBLISHED_NORMS = TableSpec(
    "published_norms",
    Part.ACCURACY,
    "your table of published rates against the rate observed here",
    [
        PAIR,
        label("norms", "your file of published rates", key=True),
        HORIZON,
        flag("covers_all_scores", "whether everyone's score is in your table"),
        each(PEOPLE, EVENTS, NON_EVENTS, exact_only=True),
        _EXPECTED,
        interval(rate("observed", "the share who reoffended")),
        _EO,
        interval(estimate("slope", "the calibration slope")),
        interval(estimate("brier", "the Brier score")),
    ],
)
NORMS = TableSpec(
    "norms",
    Part.ACCURACY,
    "each score's percentile",
    [
        PAIR,
        number_label("score", "the score", key=True),
        people("people_below", "people who began with a lower score", exact_only=True),
        people("people", "people with this score", exact_only=True),
        rate("percentile", "the score's percentile", of=("total",), whole=100),
        people("total", "people in all", exact_only=True),
    ],
    rests_on=("total",),
)
