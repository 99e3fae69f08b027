"""Formats numbers, lists and stock phrases for the reports."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import date

from reassess.stats.errors import MIN_EVENTS
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import CANNOT_TELL, Calibration, Rate
from reassess_schema.outputs.cox.combined import DEFAULT_MODEL
from reassess_schema.outputs.reasons import Cause
from reassess_schema.outputs.spec import Absent, known
from reassess_schema.rules import RULES
from reassess_schema.study.settings import header_key

Cell = float | Absent | None
"""A number from a table or a conclusion, which may be blank."""

NONE = "–"
_BLANKS = {
    Absent.HIDDEN: "hidden",
    Absent.NOT_ESTIMABLE: "not estimable",
    Absent.NOT_APPLICABLE: NONE,
}
_FIGURES = re.compile(r"(under )?[−\d][−\d\s.,%()toIVab]*(or more)?")
BLANK_CELLS = {NONE, _BLANKS[Absent.HIDDEN], ""}
OTHER_FACTORS = "the other factors"
_RATIOS = (
    "A ratio is for one unit of a number, for a category against the commonest, or for having "
    "what is named against not."
)
_CURVED = " Terms that end in ' bend the line of the term above them, so none of those reads alone."
GAPS = (
    "A question mark means too uncertain to judge. Among many 95% intervals some miss 1 by chance, "
    "so a gap is named only if it is clear allowing for their number."
)
RULE_WORDS = {name: rule.phrase for name, rule in RULES.items()}
RATES: dict[str, str] = {
    Rate.HIGHER: "went with more reoffending",
    Rate.LOWER: "went with less reoffending",
    Rate.NO_CLEAR_DIFFERENCE: "went with no clear difference in reoffending",
}
METHOD_NAMES = {
    "jt": "Jacobson–Truax",
    "gln": "Gulliksen–Lord–Novick",
    "en": "Edwards–Nunnally",
    "hll": "Hsu–Linn–Lord",
    "ha": "Hageman–Arrindell",
}


def number(value: Cell, digits: int = 2) -> str:
    if value is Absent.HIDDEN:
        return "hidden"
    if value is None or isinstance(value, Absent) or not math.isfinite(value):
        return NONE
    if abs(value) >= 1e9:
        return f"{value:.1e}"
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def score(value: Cell) -> str:
    if value is None or isinstance(value, Absent):
        return number(value)
    return f"{round(value, 2) + 0.0:g}".replace("-", "−")


def count(row: Row, key: str) -> str:
    return number(row[key], 0)


def interval(row: Row, key: str, digits: int = 2, times: float = 1) -> str:
    """A value with its bounds, such as 1.12 (1.08 to 1.16)."""
    if not known(row[key]):
        return _BLANKS[row[key]] if row else NONE
    if not (ends := row.with_bounds(key, times)):
        return number(row[key] * times, digits)
    # On a scale of 0 to 1,000, a ratio for one point would read 1.00 (1.00 to 1.00).
    while 1e-5 < ends[2] - ends[1] < 10**-digits:
        digits += 1
    return "{} ({} to {})".format(*(number(end, digits) for end in ends))


def unpadded(cell: str) -> str:
    """A cell's leading figures, without the zeros that end their decimals. Prose is left alone."""
    end = figures.end() if (figures := _FIGURES.match(cell)) else 0
    return re.sub(r"(\.\d*[1-9])0+\b|\.0+\b", r"\1", cell[:end]) + cell[end:]


def p_value(p: Cell) -> str:
    if not isinstance(p, float):
        return number(p)
    return "< 0.001" if p < 0.001 else number(p, 3 if p < 0.1 else 2)


def tested(p: float | None) -> str:
    """A p-value in brackets, to end a sentence with."""
    if p is None:
        return ""
    return f" (p\u00a0{'' if p < 0.001 else '= '}{p_value(p)})"


def in_100(rate: float) -> str:
    """A rate as "about 12 in 100". It never says 0 or 100, which would read as certainty."""
    if rate < 0.005:
        return "fewer than 1 in 100"
    return "more than 99 in 100" if rate >= 0.995 else f"about {rate * 100:.0f} in 100"


def per_100(rate: Cell, digits: int = 0) -> str:
    return number(rate if rate is None or isinstance(rate, Absent) else rate * 100, digits)


def times_or_percent(ratio: float, direction: str) -> str:
    """A ratio as "12% higher", or as "2.3 times as high" once it has doubled."""
    return f"{ratio:.1f} times as high" if ratio >= 2 else f"{abs(ratio - 1):.0%} {direction}"


def points(size: float) -> str:
    return f"{number(size, 1 if size >= 1 else 2)} points"


def span(days: int) -> str:
    return {365: "a year", 730: "two years", 1095: "three years", 1825: "five years"}.get(
        days, f"{days:.0f} days"
    )


def listed(names: Iterable[str], joint: str = "and") -> str:
    *rest, last = list(names) or [""]
    return f"{', '.join(rest)} {joint} {last}" if rest else last


def local_level(level: str) -> str:
    """One of our own levels. Its word is a place in the order, which no agency names a level by."""
    places = {"I": "bottom", "II": "lower", "III": "middle", "IVb": "next to top", "V": "top"}
    return f"Local {level} ({places.get(level, 'upper')})"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters of a name as they are."""
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capitalised(text).removesuffix(".") + "."


def only_if(condition: object, text: str) -> str:
    return text if condition else ""


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def quoted(names: Iterable[object], joint: str = "and") -> str:
    return listed((f"“{name}”" for name in names), joint)


def by_outcome(view: View, say: Callable[[View], str]) -> str:
    """A sentence for each different answer, which names its outcomes if there are several."""
    said: dict[str, list[str]] = {}
    for each in view.by_outcome():
        said.setdefault(say(each), []).append(each.outcome)
    return " ".join(
        sentence(f"for {quoted(outcomes)}: {text[0].lower()}{text[1:]}" if len(said) > 1 else text)
        for text, outcomes in said.items()
        if text
    )


def day(when: object) -> str:
    """A date as "30 November 2026", or a day's number."""
    text = str(when)
    if "-" not in text[1:]:
        return f"day {text}"
    parsed = date.fromisoformat(text[:10])
    return f"{parsed.day} {parsed:%B %Y}"


def about(view: View, count: float) -> str:
    """A count in a sentence. Those in shared tables are rounded."""
    return f"{only_if(not view.exact, 'about ')}{count:,.0f}"


def people(view: View, count: float) -> str:
    return f"{about(view, count)} {'person' if count == 1 else 'people'}"


def unit(view: View) -> str:
    """The word for what the tables of change count. Some people are supervised more than once."""
    return "periods of supervision" if view.row("scores")["several_episodes"] else "people"


def covariates_used(view: View) -> list[str]:
    """Those seen to be in a model. One that could not be estimated was left out."""
    steps = view.of_outcome.rows("model_steps", model=DEFAULT_MODEL)
    fitted = [*view.rows("coefficients"), *view.rows("risk_terms")]
    terms = {str(row["term"]) for row in [*fitted, *(step for step in steps if step.has("p"))]}
    used = {header_key(term) for term in terms}
    return [name for name in view.study.analysis.covariates if header_key(name) in used]


def covariates(view: View) -> str:
    """The covariates, named if there are one or two. A manager may not know the word itself."""
    names = covariates_used(view)
    # Shared tables may withhold a covariate that was used.
    unseen = not view.exact and len(names) < len(view.study.analysis.covariates)
    return OTHER_FACTORS if unseen or len(names) > 2 else quoted(names)


def overall_rate(view: View) -> str:
    """How common reoffending is, as a clause. Empty if that cannot be shown."""
    sizes = view.row("analysed")
    if sizes["base_rate"] and sizes["base_days"]:
        return f"{in_100(sizes['base_rate'])} people reoffended within {span(sizes['base_days'])}"
    if sizes["reoffended"] and sizes["people"]:
        among = f"{about(view, sizes['reoffended'])} of {sizes['people']:,}"
        return f"{among} people reoffended during follow-up"
    return ""


def base_rate(view: View) -> str:
    """The sentence that must stand beside every ratio."""
    return only_if(overall := overall_rate(view), f"Overall, {overall}.")


def no_answer(view: View, cause: str | None = None) -> str:
    """Why a question has no answer, as a headline."""
    sizes = view.row("analysed")
    if not view.exact and (cause is None or not sizes.has("reoffended")):
        return "Too few people to show an answer here."
    if cause != Cause.TOO_FEW_EVENTS:
        return "These data cannot tell."
    most = sizes.has("reoffended", "people") and (
        sizes["reoffended"] > max(sizes["people"] / 2, MIN_EVENTS - 1)
    )
    return f"Too few people {'stayed offence-free' if most else 'reoffended'} to tell."


def reading_ratios(terms: Iterable[str]) -> str:
    """How to read a risk model's hazard ratios."""
    return _RATIOS + only_if(any(term.endswith("'") for term in terms), _CURVED)


def group(row: Row) -> str:
    return f"{row['column']}: {row['group']}"


def gap(row: Row, answer: str) -> str:
    """A group's ratio to others. The verdict is spelt out where it is clear, as GAPS explains."""
    if not row.has("rate_ratio"):
        return interval(row, "rate_ratio") if row["hidden"] or not row else "too few"
    marks: dict[str, str] = {
        CANNOT_TELL: " ?",
        Rate.NO_CLEAR_DIFFERENCE: "",
        Calibration.NOT_CLEARLY_OFF: "",
    }
    return interval(row, "rate_ratio") + marks.get(answer, f": {answer}")


def rate(row: Row, key: str = "rate") -> str:
    """In 100, with its interval."""
    return interval(row, key, 1, 100)


def term(row: Row) -> str:
    if not row["category"]:
        return str(row["term"])
    return f"{row['term']}: {row['category']}" + (
        f", against {row['reference']}" if row["reference"] else ""
    )
