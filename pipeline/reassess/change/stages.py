"""The stages of the topic `change`, and the judges that draw its conclusions."""

from reassess.change.case_files import describe_episodes, score_today
from reassess.change.conclusions import effects, measurement
from reassess.change.describe import describe_change
from reassess.change.effects import relate_change
from reassess.engine.stage import (
    Stage,
    each_pair,
    each_scale,
    every_scale_with_first_outcome,
    once,
)
from reassess_schema.parts import Part

STAGES = (
    Stage("effects", "relate change to reoffending", Part.CHANGE, relate_change, restated=True),
    Stage("change", "tell change from noise", Part.CHANGE, describe_change, each_scale),
    Stage("episodes", "say where each person stands", Part.CHANGE, describe_episodes, once),
    Stage(
        "current scores",
        "give each person's score to use",
        Part.CHANGE,
        score_today,
        every_scale_with_first_outcome,
        builds_on="models",
        restated=True,
    ),
)
JUDGES = (
    (measurement.study_sem, each_scale),
    (measurement.scores_copied, each_scale),
    (measurement.raters_differ, each_scale),
    (measurement.best_growth_model, each_scale),
    (effects.change_matters, each_pair),
)
