"""Change against measurement error, and its link with reoffending."""

from reassess_schema.outputs.columns import (
    CAUSE,
    EPISODE_START,
    EVENTS,
    FIT,
    HAZARD_RATIO,
    PAIR,
    PERSON_ID,
    SCALE,
    STAFF,
    WHY_NOT,
    P,
    count,
    each,
    estimate,
    flag,
    interval,
    label,
    mean,
    number_label,
    people,
    record_label,
)
from reassess_schema.outputs.spec import Absent, Column, TableSpec, Type
from reassess_schema.parts import Part


def _distinct(name: str, optional: bool = False) -> Column:
    return people(
        f"distinct_{name}", f"the people behind `{name}`", exact_only=True, optional=optional
    )


_TALLY = [
    people("improved", "episodes with reliable improvement", rests_on=("distinct_improved",)),
    people("unchanged", "episodes with no reliable change", exact_only=True),
    people(
        "deteriorated", "episodes with reliable deterioration", rests_on=("distinct_deteriorated",)
    ),
    *map(_distinct, ("improved", "unchanged", "deteriorated")),
]
_CATEGORIES = "`improved`, `unchanged`, `deteriorated`, `not reassessed` or `not labelled`"
_FIRST = estimate("first", "the first score")
_INDEX = estimate("index", "the reliable change index, against the first score")
VERDICT = each(
    label("verdict", "`clear change`, `possible change` or `within noise`, from the whole history"),
    label("direction", "`improved` or `deteriorated`: the likelier way, whatever the verdict"),
    estimate("probability", "the chance that the true score moved that way by over `real_points`"),
    estimate("real_points", "the move in the true score that counts as real: one SEM"),
    label("compared_with", "`first score`, or `usual level` for an acute scale"),
    estimate("baseline", "that score or level"),
    estimate("rater_shift", "the points of the move from it that are put down to other raters"),
    optional=True,
)

CHANGE_SUMMARY = TableSpec(
    "change_summary",
    Part.CHANGE,
    "people improved, unchanged, deteriorated and not reassessed",
    [
        SCALE,
        label("category", _CATEGORIES, key=True),
        people("people", "episodes in the category", rests_on=("distinct_people",)),
        _distinct("people"),
        people(
            "crossed_cutoff",
            "those that also crossed the cut-off",
            optional=True,
            blank=Absent.NOT_APPLICABLE,
            rests_on=("distinct_crossed_cutoff",),
        ),
        _distinct("crossed_cutoff", optional=True),
    ],
)
REAL_CHANGE = TableSpec(
    "real_change",
    Part.CHANGE,
    "how many really changed, beside the numbers flagged and given each verdict",
    [
        SCALE,
        label("direction", "`improved`, `deteriorated` or `either`", key=True),
        label("compared_with", "`first score`, or `usual level` for an acute scale"),
        people("people", "people reassessed before any reoffence"),
        people("episodes", "their episodes"),
        people(
            "flagged", "episodes that the reliable change index flags", rests_on=("flagged_people",)
        ),
        people("flagged_people", "the people behind `flagged`"),
        people(
            "flagged_by_noise",
            "the episodes that it would flag if nobody changed",
            type=Type.NUMBER,
        ),
        interval(
            people(
                "really_changed", "episodes in which the true score really moved", type=Type.NUMBER
            )
        ),
        estimate("real_points", "the move in the true score that counts as real: one SEM"),
        people("clear", "episodes with the verdict `clear change`", rests_on=("clear_people",)),
        people("clear_people", "the people behind `clear`"),
        people(
            "possible", "episodes with the verdict `possible change`", rests_on=("possible_people",)
        ),
        people("possible_people", "the people behind `possible`"),
    ],
    rests_on=("people",),
    listed_if=("people",),
)
CHANGE_BY_METHOD = TableSpec(
    "change_by_method",
    Part.CHANGE,
    "reliable change by each index",
    [SCALE, label("method", "the index", key=True), _TALLY],
)
CHANGE_BY_RELIABILITY = TableSpec(
    "change_by_reliability",
    Part.CHANGE,
    "reliable change at each of several assumed reliabilities",
    [
        SCALE,
        number_label("reliability", "the reliability assumed", key=True),
        estimate("sem", "the SEM that it gives"),
        _TALLY,
    ],
    rests_on=("distinct_unchanged",),
)
CHANGE_BY_LOOK = TableSpec(
    "change_by_look",
    Part.CHANGE,
    "reliable change at each reassessment",
    [
        SCALE,
        count("reassessment", "which reassessment, from 1", key=True),
        _TALLY,
        people(
            "ever_flagged",
            "episodes flagged at this one or an earlier one",
            rests_on=("distinct_ever_flagged",),
        ),
        _distinct("ever_flagged"),
        estimate("chance_ever_flagged", "the share that noise alone would have flagged by now"),
        people("episodes", "episodes with this reassessment"),
    ],
    rests_on=("distinct_unchanged",),
    listed_if=("distinct_unchanged",),
)
FIRST_AGAINST_LAST = TableSpec(
    "first_against_last",
    Part.CHANGE,
    "first scores against last, on a grid",
    [
        SCALE,
        number_label("first_from", "where the bin of first scores begins", key=True),
        number_label("last_from", "where the bin of last scores begins", key=True),
        number_label("width", "the width of a bin"),
        people("people", "episodes in the square", rests_on=("distinct_people",)),
        _distinct("people"),
    ],
    listed_if=("distinct_people",),
)
TRAJECTORIES = TableSpec(
    "trajectories",
    Part.CHANGE,
    "the mean score of those assessed in each period",
    [
        SCALE,
        count("from_day", "the day on which the period begins", key=True),
        people("people", "episodes with an assessment in it", rests_on=("distinct_people",)),
        interval(mean("mean", "their mean score"), bare=True),
        _distinct("people"),
        count("days", "the period's length"),
    ],
    listed_if=("distinct_people",),
)
GROWTH = TableSpec(
    "growth",
    Part.CHANGE,
    "the random-intercept and random-slope models",
    [
        SCALE,
        label("model", "`random intercept` or `random slope`", key=True),
        interval(estimate("change_a_year", "the mean change in a year")),
        estimate("level_sd", "the SD of people's levels"),
        estimate("slope_sd", "the SD of their slopes"),
        estimate("residual_sd", "the residual SD"),
        FIT[:2],
        label("reason", "why there is no estimate, or why it is doubtful"),
        FIT[2:],
        people("people", "episodes fitted"),
        CAUSE,
    ],
)
CHANGE_EFFECTS = TableSpec(
    "change_effects",
    Part.CHANGE,
    "whether change goes with reoffending",
    [
        PAIR,
        label("term", "the term; they include `improved` and `deteriorated`", key=True),
        HAZARD_RATIO,
        P,
        label("given", "the model's other terms"),
        count("extra_lag_days", "how much later each score is used"),
        each(EVENTS, exact_only=True),
        WHY_NOT,
    ],
    always_written=True,
)

CHANGE = TableSpec(
    "change",
    Part.CHANGE,
    "each episode's change, first assessment against last",
    [
        PERSON_ID,
        SCALE,
        _FIRST,
        estimate("last", "the last score before any reoffence", blank=Absent.NOT_APPLICABLE),
        _INDEX,
        label("category", _CATEGORIES),
        estimate("reliability_needed", "the reliability at which the change would count"),
        each(
            label("clinical", "`left the risky side` or `entered the risky side` of the cut-off"),
            estimate("prior_odds", "the odds of real change, before this move is seen"),
            estimate("likelihood_ratio", "what the move multiplies them by"),
            estimate("posterior_odds", "the odds of real change, the way that the score moved"),
            estimate("probability_real", "the same as a probability"),
            optional=True,
        ),
        people("assessments", "assessments before any reoffence"),
        record_label("first_date", "the day of the first", type=Type.DAY),
        record_label("last_date", "the day of the last", type=Type.DAY),
        EPISODE_START,
        VERDICT,
    ],
    restricted=True,
)
ASSESSMENTS = TableSpec(
    "assessments",
    Part.CHANGE,
    "every assessment, with its change from the first",
    [
        PERSON_ID,
        SCALE,
        record_label("date", "the day of the assessment", type=Type.DAY, key=True),
        estimate("score", "the score"),
        _INDEX,
        label("category", "`improved`, `unchanged` or `deteriorated`"),
        flag("counts_as_change", "whether it came before any reoffence"),
        estimate(
            "item:NAME",
            "a column for each item, as it was scored: not reversed or subtracted",
            pattern="item:.*",
            blank=Absent.NOT_APPLICABLE,
        ),
        EPISODE_START,
    ],
    restricted=True,
    parquet=True,
)
OVERDUE = TableSpec(
    "overdue",
    Part.CHANGE,
    "people still supervised whose assessment is overdue, whether or not they have reoffended",
    [
        PERSON_ID,
        SCALE,
        count("days_waiting", "days since their latest assessment, or their start"),
        flag("ever_assessed", "whether they have been assessed"),
        flag("in_custody", "whether they are in custody"),
        flag("reoffended", "whether they have reoffended"),
        EPISODE_START,
        STAFF,
    ],
    restricted=True,
)
NEWLY_DETERIORATED = TableSpec(
    "newly_deteriorated",
    Part.CHANGE,
    "people still supervised whose latest assessment made deterioration possible or clear, "
    "whether or not they have reoffended",
    [
        PERSON_ID,
        SCALE,
        record_label("date", "the day of that assessment", type=Type.DAY),
        _FIRST,
        estimate("previous", "the score before the latest"),
        estimate("latest", "the latest score"),
        _INDEX,
        EPISODE_START,
        STAFF,
        VERDICT,
    ],
    restricted=True,
)
