"""Who changed: each episode's verdict, with the classical index beside it, and their counts."""

from reassess_schema.outputs.columns import (
    EPISODE_START,
    PERSON_ID,
    SCALE,
    each,
    estimate,
    interval,
    label,
    people,
    record_label,
)
from reassess_schema.outputs.spec import Absent, Column, TableSpec, Type
from reassess_schema.parts import Part


def distinct(name: str, optional: bool = False) -> Column:
    return people(
        f"distinct_{name}", f"the people behind `{name}`", exact_only=True, optional=optional
    )


_CATEGORIES = "`improved`, `unchanged`, `deteriorated`, `not reassessed` or `not labelled`"
FIRST = estimate("first", "the first score")
INDEX = estimate("index", "the reliable change index, against the first score")
VERDICT = each(
    label("verdict", "`clear change`, `possible change` or `within noise`, from the whole history"),
    label("direction", "`improved` or `deteriorated`: the way judged, whatever the verdict"),
    estimate("probability", "the chance that the true score moved that way by over `real_points`"),
    estimate("real_points", "the move in the true score that counts as real: one SEM"),
    label("compared_with", "`first score`, or `usual level` for an acute scale"),
    estimate("baseline", "that score or level"),
    estimate("rater_shift", "the points of the move from it that are put down to other raters"),
    estimate("scoring_shift", "those put down to a step in how everyone was scored"),
    estimate("estimate_then", "the true score at the baseline, as the person's own scores show it"),
    estimate("estimate_now", "the same at the latest assessment"),
    estimate("sharp_move", "the move since the assessment before, if it is flagged as sharp"),
    optional=True,
)

_REASSESSED = ("reassessed_people",)

CHANGE_SUMMARY = TableSpec(
    "change_summary",
    Part.CHANGE,
    "how many improved and deteriorated, by verdict and by the classical index",
    [
        SCALE,
        label("category", _CATEGORIES, key=True),
        people(
            "people", "episodes that the index puts in the category", rests_on=("distinct_people",)
        ),
        distinct("people"),
        people(
            "crossed_cutoff",
            "those that also crossed the cut-off",
            optional=True,
            blank=Absent.NOT_APPLICABLE,
            rests_on=("distinct_crossed_cutoff",),
        ),
        distinct("crossed_cutoff", optional=True),
        each(
            people(
                "flagged_by_noise",
                "the episodes that `jt` would put in it if nobody changed",
                type=Type.NUMBER,
                rests_on=_REASSESSED,
            ),
            people("clear", "episodes with the verdict `clear change`", rests_on=("clear_people",)),
            people("clear_people", "the people behind `clear`"),
            people(
                "possible",
                "episodes with the verdict `possible change`",
                rests_on=("possible_people",),
            ),
            people("possible_people", "the people behind `possible`"),
            *interval(
                people(
                    "really_changed",
                    "episodes in which the true score really moved this way",
                    type=Type.NUMBER,
                    rests_on=_REASSESSED,
                )
            ),
            *interval(
                people(
                    "either_way",
                    "episodes in which it really moved either way",
                    type=Type.NUMBER,
                    rests_on=_REASSESSED,
                )
            ),
            estimate("real_points", "the move in the true score that counts as real: one SEM"),
            label(
                "compared_with", "the verdict's `first score`, or `usual level` for an acute scale"
            ),
            people("reassessed", "episodes reassessed before any reoffence", rests_on=_REASSESSED),
            people("reassessed_people", "the people behind `reassessed`"),
            optional=True,
            blank=Absent.NOT_APPLICABLE,
        ),
    ],
    rests_on=_REASSESSED,
)
CHANGE = TableSpec(
    "change",
    Part.CHANGE,
    "each episode's change, first assessment against last",
    [
        PERSON_ID,
        SCALE,
        FIRST,
        estimate("last", "the last score before any reoffence", blank=Absent.NOT_APPLICABLE),
        INDEX,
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
