"""How a group stands beside those that it is compared with."""

from enum import StrEnum

from reassess_schema.outputs.columns import one_of, verdict


class Standing(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"
    NO_CLEAR_DIFFERENCE = "no clear difference"
    CANNOT_TELL = "cannot tell"


STANDING = verdict("standing", one_of(Standing))
