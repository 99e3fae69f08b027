"""The stages of the topic `risk`, and the judges that draw its conclusions."""

from reassess.engine.stage import Stage, each_outcome, each_pair
from reassess.risk import conclusions
from reassess.risk.fit import model_risk
from reassess.risk.norms.stage import describe_scores
from reassess_schema.parts import Part

STAGES = (
    Stage(
        "risk",
        "give each person one risk",
        Part.ACCURACY,
        model_risk,
        each_outcome,
        builds_on="models",
        restated=True,
    ),
    Stage("norms", "make norms and cut-offs", Part.ACCURACY, describe_scores),
)
JUDGES = (
    (conclusions.risk_ranks, each_outcome),
    (conclusions.risk_calibration, each_outcome),
    (conclusions.risk_group_calibration, each_outcome),
    (conclusions.risk_group_ranks, each_outcome),
    (conclusions.back_tests, each_outcome),
    (conclusions.published_norms, each_pair),
    (conclusions.whom_to_restrict, each_pair),
)
