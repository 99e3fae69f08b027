"""A column of statuses, reasons, settings or flags is a question: what does each value mean?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.survey import Found

Meanings = Sequence[tuple[str, str]]
"""Each meaning, with the pattern of the values that have it. The first that matches wins."""
USED, LEFT_OUT, UNKNOWN = "used", "left out", "not understood"
_FLAG = {"y": "", "yes": "", "true": "", "t": "", "1": ""}
_FLAG |= dict.fromkeys(["n", "no", "false", "f", "0"], "not ")
_REDCAP_STATUS = {"0": "incomplete", "1": "unverified", "2": "complete"}


@dataclass(frozen=True)
class Question:
    column: Field
    meaning: dict[str, str]
    """By value. It has only the values that may be written in a study file."""
    withheld: tuple[str, ...]
    """What the other values seem to mean."""

    @property
    def is_flag(self) -> bool:
        return {*self.column.kinds} <= {*_FLAG}

    def values(self, *meanings: str) -> list[str]:
        return [value for value, meaning in self.meaning.items() if meaning in meanings]

    def share(self, *meanings: str) -> float:
        return float(self.column.categories.isin(self.values(*meanings)).mean())

    def read_as(self, old: str, new: str) -> "Question":
        return replace(self, meaning={v: new if m == old else m for v, m in self.meaning.items()})

    def __str__(self) -> str:
        meanings = dict.fromkeys(self.meaning.values())
        done = "; ".join(f"{words.quoted(self.values(m))} {m}" for m in meanings)
        for meaning in self.withheld:
            done += f"; add by hand any value that only one person has and should be {meaning}"
        return f"in {words.quoted(self.column.name)}, {done}"


def questions(found: Found, header: str, meanings: Meanings) -> Iterator[Question]:
    """The columns whose values have these meanings, or whose header says that they should."""
    for column in found.others:
        headed = column.says(header)
        if column.long or not column.kinds or (column.says(words.PRIVATE) and not headed):
            continue
        question = _ask(found, column, meanings)
        if question.meaning and (
            headed or len(question.values(UNKNOWN)) <= 0.75 * len(question.meaning)
        ):
            yield question


def _ask(found: Found, column: Field, meanings: Meanings) -> Question:
    """A value that only one person has may name them, unless we know all of its words."""
    holders = found.holders(column)
    meaning, withheld = {}, set()
    for value, phrase in _phrases(column).items():
        meant = next((name for name, pattern in meanings if words.says(phrase, pattern)), UNKNOWN)
        bare = words.plain(re.sub(rf"\b({words.FILLER})\b", "", phrase))
        whole = (rf"(?:{pattern})[a-z]{{0,3}}" for _, pattern in meanings)
        if holders[value] > 1 or any(
            re.fullmatch(p, phrase) or re.fullmatch(p, bare) for p in whole
        ):
            meaning[value] = meant
        elif meant != UNKNOWN:
            withheld.add(meant)
    return Question(column, meaning, tuple(sorted(withheld)))


def _phrases(column: Field) -> dict[str, str]:
    """What each value says. A flag says its header: N under FINAL_IND is "flag not final"."""
    values, kinds = column.categories.categories, {*column.kinds}
    if column.says(r"\w complete$") and "2" in kinds and kinds <= {*_REDCAP_STATUS}:
        return {value: _REDCAP_STATUS[value] for value in values}
    if kinds <= {*_FLAG} and not column.says(words.STATUS):
        subject = re.sub(words.FLAG, "", words.plain(column.name)).strip()
        return {value: f"flag {_FLAG[value.lower()]}{subject}" for value in values}
    return {value: words.plain(value) for value in values}
