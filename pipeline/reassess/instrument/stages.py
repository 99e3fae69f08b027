"""The stages of the topic `instrument`, and the judges that draw its conclusions."""

from itertools import product

from reassess.engine.stage import Stage
from reassess.instrument import conclusions
from reassess.instrument.describe import describe_instrument
from reassess_schema.parts import Part
from reassess_schema.study import Study


def every_instrument(study: Study) -> list[tuple[str, str]]:
    """Every scale, static or not, and each basis of the official levels."""
    return list(product(study.all_scales, study.modelled))


STAGES = (
    Stage(
        "instrument", "check the instrument", Part.ACCURACY, describe_instrument, every_instrument
    ),
)
JUDGES = (
    (conclusions.instrument_ranks, every_instrument),
    (conclusions.levels_in_order, every_instrument),
    (conclusions.rate_in_group, every_instrument),
    (conclusions.published_norms, every_instrument),
    (conclusions.whom_to_restrict, every_instrument),
)
