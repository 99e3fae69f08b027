"""How a group stands beside those that it is compared with."""

from enum import StrEnum

from reassess_schema.outputs.columns import verdict


class Standing(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"
    NO_CLEAR_DIFFERENCE = "no clear difference"
    CANNOT_TELL = "cannot tell"


def one_of(choices: type[StrEnum]) -> str:
    return "one of " + ", ".join(f"`{choice}`" for choice in choices)


STANDING = verdict("standing", one_of(Standing))
