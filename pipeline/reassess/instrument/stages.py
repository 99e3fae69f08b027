"""The stages of the topic `instrument`, and the judges that draw its conclusions."""

from itertools import product

from reassess.engine.stage import Stage, each_outcome, each_scale, once
from reassess.instrument import conclusions
from reassess.instrument.describe import describe_instrument
from reassess.instrument.less_often import levels_left
from reassess.instrument.overrides import judge_overrides, overrides_add
from reassess.instrument.step_down import qualifiers_reoffend, step_down
from reassess_schema.parts import Part
from reassess_schema.study import Study


def every_instrument(study: Study) -> list[tuple[str, str]]:
    """Every scale, static or not, and each basis of the official levels."""
    return list(product(study.all_scales, study.modelled))


STAGES = (
    Stage(
        "instrument", "check the instrument", Part.ACCURACY, describe_instrument, every_instrument
    ),
    *(
        Stage(name, doing, Part.ACCURACY, work, scope, builds_on="risk", restated=True)
        for name, doing, work, scope in (
            ("overrides", "judge the overrides", judge_overrides, each_outcome),
            ("step-down", "try the rule for stepping down", step_down, each_outcome),
            ("less often", "try reassessing less often", levels_left, each_scale),
        )
    ),
)
JUDGES = (
    (overrides_add, each_outcome),
    (conclusions.moved_in_group, once),
    (qualifiers_reoffend, each_outcome),
    (conclusions.instrument_ranks, every_instrument),
    (conclusions.levels_in_order, every_instrument),
    (conclusions.rate_in_group, every_instrument),
    (conclusions.published_norms, every_instrument),
    (conclusions.published_spread, every_instrument),
)
