"""Counts of episodes, with the number of people behind each for disclosure control."""

from collections.abc import Mapping

from reassess.arrays import Ints, Mask, run_starts
from reassess.change.indices import CATEGORIES


def tally(person: Ints, groups: Mapping[str, Mask]) -> dict[str, int]:
    """The number of episodes in each group, and of different people as `distinct_NAME`.

    `person` is sorted, and it and each mask have an entry for each episode.
    """
    counts = {name: int(group.sum()) for name, group in groups.items()}
    return counts | {f"distinct_{n}": int(run_starts(person[g]).sum()) for n, g in groups.items()}


def tally_categories(person: Ints, category: Ints) -> dict[str, int]:
    return tally(person, {name: category == i for i, name in enumerate(CATEGORIES)})
