"""The questions of the topic `instrument`. docs/methods.md gives the test behind each."""

from enum import StrEnum

from reassess_schema.outputs.conclusions import CANNOT_TELL, Calibration, Question, Rate, Sign
from reassess_schema.outputs.risk.questions import Discrimination, Spread


class Order(StrEnum):
    """Whether reoffending rises from each level, or band of scores, to the next."""

    IN_ORDER = "in order"
    NOT_CLEARLY_OUT = "not clearly out of order"
    """It fails to rise somewhere, but falls by no more than chance explains."""
    OUT_OF_ORDER = "out of order"
    CANNOT_TELL = CANNOT_TELL


class InstrumentQuestion(Question):
    INSTRUMENT_RANKS = "instrument_ranks", Discrimination
    LEVELS_IN_ORDER = "levels_in_order", Order
    RATE_IN_GROUP = "rate_in_group", Rate
    PUBLISHED_NORMS = "published_norms", Calibration
    PUBLISHED_SPREAD = "published_spread", Spread
    OVERRIDES_ADD = "overrides_add", Sign
    OVERRIDES_MISLEAD = "overrides_mislead", Sign
    MOVED_UP_IN_GROUP = "moved_up_in_group", Rate
    MOVED_DOWN_IN_GROUP = "moved_down_in_group", Rate
    STEP_DOWN_RATE = "step_down_rate", Rate
