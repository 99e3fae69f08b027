"""The `[scales]` of a drafted study file."""

from collections.abc import Iterator

import numpy as np

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field
from reassess.ingest.drafting.scales import Guess, item_range
from reassess.ingest.drafting.tables import checked
from reassess.ingest.drafting.words import quoted
from reassess_schema.study.presets import PRESETS


def name_scales(guesses: list[Guess]) -> dict[str, list[Guess]]:
    """The scales by name. Files that hold the same scale, such as a year each, share one."""
    named: dict[str, list[Guess]] = {}
    for guess in guesses:
        if same := next((own for own in named.values() if _same_scale(own[0], guess)), None):
            same.append(guess)
            continue
        plain = guess.column.name if guess.column else "total"
        name = guess.own_label or (guess.label if len(guesses) > 1 else plain)
        named[words.unused_key(name, named)] = [guess]
    return named


def _same_scale(one: Guess, other: Guess) -> bool:
    def identity(guess: Guess) -> tuple[object, ...]:
        label = guess.own_label or guess.label.rstrip("0123456789 ")
        column = guess.column and guess.column.name
        return label, column, guess.preset, {item.name for item in guess.items}

    # Files called export1 and export2 may hold two scales that are both headed "total".
    named = one.own_label or one.items or words.says(one.label, words.KNOWN_SCALE)
    return bool(named) and identity(one) == identity(other)


def static_scales(scales: dict[str, list[Guess]]) -> list[str]:
    """Those scored once for each person, unless that would leave none to analyse."""
    static = [
        name
        for name, own in scales.items()
        if words.says(own[0].label, "^static") or (len(own) == 1 and own[0].once_each)
    ]
    if len(static) == len(scales):
        static = [name for name in static if words.says(name, "^static")]
    return static if len(static) < len(scales) else []


def scale_lines(name: str, guesses: list[Guess], static: bool) -> Iterator[str]:
    scale = guesses[0]
    preset = PRESETS[scale.preset] if scale.preset else None
    yield from ("", f"[scales.{name}]")
    if scale.instrument:
        yield f"instrument = {quoted(scale.instrument)}"
    if scale.column:
        yield f"column = {quoted(scale.column.name)}"
    if preset:
        question = None if scale.items else "its name and its range agree with this"
        yield checked(f"preset = {quoted(scale.preset)}", question)
    if scale.items:
        yield from _item_lines(guesses)
    scored = [f for guess in guesses for f in guess.items or filter(None, [guess.column])]
    if worded := {word: value for f in scored for word, value in (f.worded or {}).items()}:
        yield checked(f"answer_values = {quoted(worded)}", "is this what each answer scores?")
    if not (preset and preset.total):
        low, high = _range(guesses)
        yield checked(f"min = {low:g}", "the range seen here; put the scale's own")
        yield f"max = {high:g}"
    if not preset:
        riskier = not words.says(scale.label, words.PROTECTIVE)
        yield f"higher_is_riskier = {quoted(riskier)}  # false for a protective score"
    if scale.subtotals:
        yield f"# Its subtotals, which could be scales of their own: {_names(scale.subtotals)}"
    if static:
        yield "static = true"
    else:
        yield "# reliability = 0.9  # from the scale's manual; else it is estimated from the data"


def _names(fields: list[Field]) -> str:
    return quoted([field.name for field in fields])


def _item_lines(guesses: list[Guess]) -> Iterator[str]:
    scale = guesses[0]
    preset = PRESETS[scale.preset] if scale.preset else None
    question = None if scale.column else "do all of these add to the total?"
    yield checked(f"items = {_names(scale.items)}", question)
    if not (preset and preset.item_range):
        low, high = item_range([item for guess in guesses for item in guess.items])
        yield from (f"item_min = {low:g}", f"item_max = {high:g}")
    # A preset knows its optional items by their place, and the file's order may not be the form's.
    if (optional := _optional(scale)) or (scale.column and preset and preset.optional_items):
        question = None if scale.column else "these are often blank, and then add 0"
        yield checked(f"optional_items = {_names(optional)}", question)
    if scale.subtracted:
        yield f"subtracted_items = {_names(scale.subtracted)}"
    if scale.reversed:
        yield f"reversed_items = {_names(scale.reversed)}"


def _optional(scale: Guess) -> list[Field]:
    """The items that are often blank on forms that are otherwise filled in."""
    blank = np.isnan(np.column_stack([item.scores for item in scale.items]))
    share = blank[~blank.all(axis=1)].mean(axis=0)
    return [item for item, own in zip(scale.items, share, strict=True) if own >= 0.1]


def _range(guesses: list[Guess]) -> tuple[float, float]:
    scale = guesses[0]
    if not scale.items:
        return min(guess.seen[0] for guess in guesses), max(guess.seen[1] for guess in guesses)
    low, high = item_range([item for guess in guesses for item in guess.items])
    taken = len(scale.subtracted)
    added = len(scale.items) - taken
    return added * low - taken * high, added * high - taken * low
