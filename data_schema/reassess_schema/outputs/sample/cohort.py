"""Who was scored, who was analysed and who was left out. Every run makes these tables."""

from reassess_schema.outputs.columns import (
    PAIR,
    SCALE,
    count,
    day,
    estimate,
    flag,
    label,
    mean,
    people,
    person_time,
    rate,
)
from reassess_schema.outputs.spec import TableSpec

SCORES = TableSpec(
    "scores",
    None,
    "people, assessments, mean and SD for each scale",
    [
        SCALE,
        people("people", "people assessed"),
        people("assessments", "assessments used", rests_on=("people",)),
        flag("several_episodes", "whether anyone has more than one episode"),
        mean("mean", "the mean score"),
        estimate("sd", "the SD of scores"),
        day("retired", "the day from which it was no longer used", optional=True),
    ],
)
ANALYSED = TableSpec(
    "analysed",
    None,
    "people, events, time at risk and the base rate",
    [
        PAIR,
        people("cohort", "people in the cohort"),
        people("not_assessed", "of those, never assessed"),
        people("no_time_at_risk", "assessed, but with no time at risk"),
        people("people", "people analysed"),
        people(
            "events",
            "first events: at most one in each episode",
            rests_on=("reoffended", "non_events"),
        ),
        person_time("years_at_risk", "years at risk in all", rests_on=("people",)),
        person_time("median_days", "an episode's median days at risk", rests_on=("people",)),
        count("base_days", "the horizon of the base rate"),
        rate(
            "base_rate",
            "the share of everyone who reoffended by then, from `cumulative_reoffending`",
            of=("base_people",),
            rests_on=("base_events", "base_non_events"),
        ),
        people("base_people", "the people behind it", exact_only=True, optional=True),
        people("base_events", "people who did", exact_only=True),
        people("base_non_events", "people who did not", exact_only=True),
        people("episodes", "the episodes of the people analysed", rests_on=("people",)),
        people("reoffended", "people with a first event in any episode", rests_on=("non_events",)),
        people("non_events", "people with none", exact_only=True),
    ],
    rests_on=("people", "events", "reoffended", "non_events"),
)

LEFT_OUT = TableSpec(
    "left_out",
    None,
    "who is not in a scale's models, and how many of them reoffended, beside those who are",
    [
        PAIR,
        label("group", "`analysed`, or why these people are not", key=True),
        people("people", "people"),
        people(
            "reoffended",
            "of those, people with an event of the outcome on record",
            rests_on=("non_events",),
        ),
        people(
            "events",
            "their events of the outcome, whether or not any model counts them",
            rests_on=("reoffended", "non_events"),
        ),
        people("non_events", "people with none", exact_only=True),
    ],
    listed_if=("people",),
)
