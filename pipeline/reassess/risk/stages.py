"""The stages of the topic `risk`, and the judges that draw its conclusions."""

from reassess.engine.stage import Stage, each_outcome
from reassess.risk import conclusions
from reassess.risk.fit import model_risk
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
)
JUDGES = (
    (conclusions.risk_ranks, each_outcome),
    (conclusions.risk_calibration, each_outcome),
    (conclusions.risk_group_calibration, each_outcome),
    (conclusions.risk_group_ranks, each_outcome),
    (conclusions.back_tests, each_outcome),
)
