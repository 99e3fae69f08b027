"""How each kind of figure is rounded for sharing. A blank (NaN) stays blank."""

import numpy as np

from reassess.arrays import Floats, Mask

STEP = 5
SMALL = 10
"""No count is shown that rounds to this or less."""
MANY = 200
"""A mean that rests on fewer people loses a digit."""


def to_fives(counts: Floats, side: int = 0) -> Floats:
    """To the nearest, or outwards for the bound of an interval."""
    steps = (counts / STEP).round(9)
    if side:
        return np.asarray(side * np.ceil(side * steps) * STEP + 0.0)
    return np.floor(steps + 0.5) * STEP


def small(counts: Floats) -> Mask:
    """Zero too: if "none" were shown, a blank would say that there was someone."""
    return to_fives(counts) <= SMALL


def rate(values: Floats, people: Floats, whole: int = 1, side: int = 0) -> Floats:
    """The rounded count that the rate stands for, over the rounded number of people."""
    count, total = values / whole * people, to_fives(people)
    with np.errstate(divide="ignore", invalid="ignore"):
        shown = significant(whole * np.minimum(to_fives(count, side) / total, 1), 3)
    told = small(people) if side else small(count) | small(people - count)
    return np.where(told, np.nan, shown)


def expected_over_rate(values: Floats, expected: Floats, people: Floats, side: int = 0) -> Floats:
    """E/O over the shared rate, so that its digits tell no more of the events than the rate does.

    The ratio's upper bound stands for a lower bound of the rate. `expected` is a mean, and so it
    loses a digit among few people.
    """
    above = np.where(people >= MANY, expected, significant(expected, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        below = rate(expected / values, people, side=-side)
        return np.where(values == 0, 0, significant(above / np.where(below, below, np.nan), 3))


def significant(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def estimate(values: Floats, coarse: Mask | bool = False) -> Floats:
    """0.046, 1.23, 12.3 or 1230. Where `coarse`, the first two are 0.05 and 1.2."""
    size = np.abs(values)
    # As a report rounds a poolable 0.645 that a conclusion quotes. NumPy would go the other way.
    fine = np.array([round(value, 3 if abs(value) < 0.1 else 2) for value in values.tolist()])
    rough = np.where(size < 0.1, values.round(2), values.round(1))
    large = np.where(size < 100, values.round(1), significant(values, 3))
    return np.asarray(np.where(size < 2, np.where(coarse, rough, fine), large) + 0.0)


def p_value(values: Floats) -> Floats:
    """Rounded down, so that it stays on its side of 0.05, 0.01 and 0.001."""
    scale = np.where(values < 0.1, 1000, 100)
    return np.asarray(np.floor((values * scale).round(9)) / scale)
