"""The stages of the topic `sample`."""

from reassess.engine.stage import Stage, each_outcome, each_scale, once
from reassess.sample.cohort import describe_sample
from reassess.sample.delay import describe_delay
from reassess.sample.offices.comparison import compare_offices
from reassess.sample.people import describe_people
from reassess.sample.programmes.change import compare_participants
from reassess.sample.programmes.reoffending import compare_starters
from reassess.sample.reoffending import follow_to_horizons
from reassess_schema.parts import Part

STAGES = (
    Stage("delay", "allow for late recording", None, describe_delay, each_outcome),
    Stage("horizons", "follow to fixed horizons", None, follow_to_horizons, each_outcome),
    Stage("sample", "count who is at risk", None, describe_sample, builds_on="horizons"),
    Stage("people", "describe the sample", Part.COMBINED, describe_people, once),
    Stage(
        "offices",
        "compare offices",
        Part.COMBINED,
        compare_offices,
        once,
        also_for=Part.CHANGE,
        restated=True,
    ),
    Stage(
        "programmes",
        "compare participants",
        Part.COMBINED,
        compare_participants,
        each_scale,
        restated=True,
    ),
    Stage(
        "starters",
        "follow programmes' starters",
        Part.COMBINED,
        compare_starters,
        each_outcome,
        restated=True,
    ),
)
