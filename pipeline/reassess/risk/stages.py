"""The stages of the topic `risk`, and the judges that draw its conclusions."""

from reassess.engine.stage import Stage, each_outcome, each_pair
from reassess.risk.conclusions import calibration, discrimination, risk
from reassess.risk.fit import model_risk
from reassess.risk.validation.stage import judge_accuracy
from reassess_schema.parts import Part

STAGES = (
    Stage("risk", "give each person one risk", Part.ACCURACY, model_risk, each_outcome),
    Stage("accuracy", "judge accuracy", Part.ACCURACY, judge_accuracy, builds_on="models"),
)
JUDGES = (
    (discrimination.ranking, each_pair),
    (discrimination.rules_give_same_risks, each_pair),
    (calibration.later_starters, each_pair),
    (calibration.published_norms, each_pair),
    (calibration.group_calibration, each_pair),
    (calibration.group_interaction, each_pair),
    (calibration.whom_to_restrict, each_pair),
    (risk.risk_ranks, each_outcome),
    (risk.risk_adds, each_outcome),
    (risk.risk_calibration, each_outcome),
    (risk.risk_group_calibration, each_outcome),
    (risk.risk_group_ranks, each_outcome),
    (risk.back_tests, each_outcome),
)
