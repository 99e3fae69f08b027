"""What is said of the agency's instrument, on page one and in its section."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions
from reassess_reports.document import Answer
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Rate, Sign
from reassess_schema.outputs.instrument.questions import InstrumentQuestion, Order
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.questions import LARGE_GAP, Discrimination, Spread

_RANKS: dict[str, str] = {
    Discrimination.SLIGHTLY: "{} ranks people only slightly better than chance",
    Discrimination.NO_BETTER_THAN_CHANCE: "{} ranks people no clearly better than chance",
    Discrimination.TOO_IMPRECISE: "too few people reoffended to tell how well {} ranks them",
    Discrimination.CANNOT_TELL: "these data cannot tell how well {} ranks people",
}
_POOR = (Discrimination.SLIGHTLY, Discrimination.NO_BETTER_THAN_CHANCE)
_SPREADS: dict[str, str] = {Spread.TOO_WIDE: "more", Spread.TOO_NARROW: "less"}
_MOVED = {
    InstrumentQuestion.MOVED_UP_IN_GROUP: "up",
    InstrumentQuestion.MOVED_DOWN_IN_GROUP: "down",
}
_OVERRIDES: dict[str, str] = {
    Sign.YES: "Overrides add to the calculated level",
    Sign.NO_CLEAR_SIGN: "There is no clear sign that overrides add to the calculated level",
    Sign.CANNOT_TELL: "Too few people were overridden, or reoffended, to say whether overrides add",
}
_WRONG_WAY = "Overrides go the wrong way: a higher final level went with less reoffending"
_MOST_NAMED = 4
SEVERAL = "Among many 95% intervals some miss 1 by chance, so a verdict asks for more."


def instruments(whole: View) -> list[View]:
    """Those with results: the final level, the calculated one, then scales, the retired last."""
    study, every = whole.study, replace(whole, scale="", outcome="")
    views = [replace(every, scale=name) for name in [*[*study.level_scales][::-1], *study.scales]]
    return sorted((own for own in views if own.row("instrument_sample")), key=lambda v: v.retired)


def featured(whole: View) -> list[View]:
    """The level that officers act on, and whatever has published norms."""
    views, normed = instruments(whole), {norms.scale for norms in whole.study.norms}
    levels = [view for view in views if view.scale in whole.study.level_scales][:1]
    return [*levels, *(v for v in views[len(levels) :] if v.scale in normed)]


def outcomes(view: View) -> list[View]:
    """One that it has norms for comes first."""
    normed = {norms.outcome for norms in view.study.norms if norms.scale == view.scale}
    views = (replace(view, outcome=outcome) for outcome in view.study.modelled)
    counted = (own for own in views if own.row("instrument_sample"))
    return sorted(counted, key=lambda own: own.outcome not in normed)


def name(view: View) -> str:
    if view.scale in view.study.level_scales:
        return f"the {view.scale.replace('_', ' ')}"
    return f"“{view.scale}”"


def rates(view: View, **where: object) -> list[Row]:
    table = "official_levels" if view.scale in view.study.level_scales else "score_bands"
    return view.rows(table, **where)


def horizon(view: View) -> int:
    return int(view.row("instrument_sample")["horizon_days"])


def band(row: Row) -> str:
    if "level" in row.spec:
        return str(row["level"])
    low, high = (wording.score(row[end]) for end in ("from_score", "to_score"))
    return low if low == high else f"{low} to {high}"


def rate(row: Row) -> str:
    return wording.interval(row, "rate", 1, 100)


def rate_and_counts(row: Row) -> str:
    if not row.has("people"):
        return wording.count(row, "people")
    people = wording.count(row, "people")
    if not row.has("reoffended"):
        return f"{people} people, rate {rate(row)}"
    return f"{rate(row)}: {wording.count(row, 'reoffended')} of {people}"


def group(row: Row) -> str:
    return f"{row['column']}: {row['group']}"


def gap(view: View, question: InstrumentQuestion, row: Row) -> str:
    """A group's ratio, and the verdict on it."""
    answer = answer_to(view, question, subject=row["column"], group=row["group"])
    said = "too uncertain to judge" if answer == Rate.CANNOT_TELL else answer
    if row.has("rate_ratio"):
        return f"{wording.interval(row, 'rate_ratio')}: {said}"
    return wording.interval(row, "rate_ratio") if row["hidden"] or not row else said


def does_it_hold(whole: View) -> Answer:
    """About the first instrument. What is amiss with the others, or another outcome, is added."""
    if not (views := featured(whole) or instruments(whole)[:1]):
        notes = replace(whole, scale="", outcome="").notes(Topic.PUBLISHED)
        return Answer(wording.no_answer(whole), wording.joined(*notes))
    lead, *others = (own for view in views for own in outcomes(view))
    auc = conclusion(lead, InstrumentQuestion.INSTRUMENT_RANKS)
    headline = _ranks(lead, auc.answer) if auc else wording.no_answer(lead)
    said = [_range(lead), *_in_order(lead), *_published(lead), *_group_faults(lead)]
    for other in others:
        if amiss := wording.joined(*_published(other), *faults(other)):
            said.append(f"For {name(other)} and “{other.outcome}”: {amiss[0].lower()}{amiss[1:]}")
    every = replace(whole, scale="", outcome="")
    wrong = [own.outcome for own in every.by_outcome() if overrides_add(own) == _WRONG_WAY]
    said += [wording.only_if(wrong, f"{_WRONG_WAY} ({wording.quoted(wrong)})."), *uneven(every)]
    doubts = [alike(lead), *group_doubts(lead), _kept_back([lead, *others])]
    return Answer(headline, wording.joined(*said), wording.joined(*doubts))


def overrides_add(view: View) -> str:
    """The one answer for an outcome, wherever the report speaks of it."""
    if answer_to(view, InstrumentQuestion.OVERRIDES_MISLEAD) == Sign.YES:
        return _WRONG_WAY
    if found := conclusion(view, InstrumentQuestion.OVERRIDES_ADD):
        return _OVERRIDES[found.answer]
    return "Whether overrides add is in the staff report only"


def uneven(whole: View) -> Iterator[str]:
    """The offices and groups that are overridden clearly more or less often than others."""
    for question, direction in _MOVED.items():
        if gaps := _gaps(whole, question):
            yield f"At the same calculated level, the share moved {direction} was {gaps}."


def uneven_doubts(whole: View) -> str:
    told = [found for question in _MOVED for found in conclusions(whole, question)]
    unsure = sum(found.answer == Rate.CANNOT_TELL for found in told)
    asked = sum(bool(row["column"]) for row in whole.rows("overrides"))
    return wording.joined(
        wording.only_if(
            unsure < len(told) and not any(uneven(whole)),
            "Where it can be judged, no office or group was clearly moved more often than others.",
        ),
        wording.only_if(
            unsure, f"Of {len(told)} comparisons by office or group, {unsure} cannot be judged."
        ),
        wording.only_if(
            not whole.exact and (not told or len(told) < asked),
            "Some results by office or group may be in the staff report only.",
        ),
    )


def faults(view: View) -> Iterator[str]:
    """Every adverse conclusion but that on published norms, which is worded whatever it is."""
    if (grade := answer_to(view, InstrumentQuestion.INSTRUMENT_RANKS)) in _POOR:
        yield wording.sentence(_RANKS[grade].format("it"))
    yield from _out_of_order(view)
    yield from _group_faults(view)


def _ranks(view: View, grade: str) -> str:
    return wording.sentence(_RANKS.get(grade, "{} ranks people " + grade).format(name(view)))


def _range(view: View) -> str:
    shown = [row for row in rates(view, horizon_days=horizon(view), column=None) if row.has("rate")]
    at = "level" if view.scale in view.study.level_scales else "scores of"
    ends = [f"{wording.in_100(r['rate'])} at {at} {band(r)}" for r in (*shown[:1], *shown[1:][-1:])]
    within = f"Reoffending (“{view.outcome}”) within {wording.span(horizon(view))}"
    return wording.only_if(ends, f"{within} was {wording.listed(ends)}.")


def _published(view: View) -> Iterator[str]:
    for row in view.rows("published_norms"):
        answer = answer_to(view, InstrumentQuestion.PUBLISHED_NORMS, subject=row["norms"])
        spread = answer_to(view, InstrumentQuestion.PUBLISHED_SPREAD, subject=row["norms"])
        several = len(view.rows("published_norms")) > 1
        which = f"The published rates{wording.only_if(several, ' in ' + row['norms'])}"
        if answer == Calibration.CANNOT_TELL:
            yield f"{which} cannot be judged from so few people."
            continue
        times = wording.interval(row, "eo")
        times = times if view.exact else wording.unpadded(times)
        yield f"{which} were {answer} overall, at {times} times those here."
        if spread in _SPREADS:
            yield f"They rise {_SPREADS[spread]} steeply than the rates here."
    yield from view.notes(Topic.PUBLISHED)


def _steps(view: View, step: Rate) -> list[tuple[str, str]]:
    rows = [r for r in rates(view, horizon_days=horizon(view), column=None) if r["people"] != 0]
    return [(band(lower), band(upper)) for lower, upper in pairwise(rows) if upper["step"] == step]


def _in_order(view: View) -> Iterator[str]:
    answer = answer_to(view, InstrumentQuestion.LEVELS_IN_ORDER)
    if answer == Order.IN_ORDER:
        yield "It rose at every step."
    elif answer == Order.NOT_CLEARLY_OUT:
        yield "It did not rise at every step, though that may be chance."
    yield from _out_of_order(view)


def _out_of_order(view: View) -> Iterator[str]:
    for lower, upper in _steps(view, Rate.LOWER):
        yield f"Out of order: people at {upper} reoffended clearly less than those at {lower}."


def alike(view: View) -> str:
    pairs = "; ".join(map(" and ".join, _steps(view, Rate.NO_CLEAR_DIFFERENCE)))
    unseen = _steps(view, Rate.CANNOT_TELL) or not conclusion(
        view, InstrumentQuestion.LEVELS_IN_ORDER
    )
    return wording.joined(
        wording.only_if(pairs, f"These neighbours cannot be told apart: {pairs}."),
        wording.only_if(unseen, "Some neighbours have too few people to compare here."),
    )


def _named(groups: list[Conclusion]) -> str:
    if len(groups) > _MOST_NAMED:
        return f"{len(groups)} groups"
    return wording.listed(f"{group.subject} “{group.group!s:.30}”" for group in groups)


def _gaps(view: View, question: InstrumentQuestion) -> str:
    ways = {way: conclusions(view, question, answer=way) for way in (Rate.HIGHER, Rate.LOWER)}
    return ", and ".join(f"{way} for {_named(groups)}" for way, groups in ways.items() if groups)


def _unit(view: View) -> str:
    return "level" if view.scale in view.study.level_scales else "score"


def _group_faults(view: View) -> Iterator[str]:
    if gaps := _gaps(view, InstrumentQuestion.RATE_IN_GROUP):
        yield f"At the same {_unit(view)}, recorded reoffending was {gaps}."


def group_doubts(view: View) -> Iterator[str]:
    """That no gap was found is never said without the size of one that could have been missed."""
    question = InstrumentQuestion.RATE_IN_GROUP
    if not view.study.analysis.groups:
        yield "No groups were named, so none was checked."
    if quiet := conclusions(view, question, answer=Rate.NO_CLEAR_DIFFERENCE):
        size = max(max(own.high or LARGE_GAP, 1 / (own.low or 1)) for own in quiet) - 1
        yield f"For {_named(quiet)} no gap is clear, but one of {size:.0%} cannot be ruled out."
    if unsure := conclusions(view, question, answer=Rate.CANNOT_TELL):
        same = f"Whether a {_unit(view)} means the same"
        yield f"{same} for {_named(unsure)} is too uncertain to judge."


def _kept_back(views: list[View]) -> str:
    """A gap that is hidden for any outcome must not pass for none."""
    for view in views:
        told = conclusions(view, InstrumentQuestion.RATE_IN_GROUP)
        untold = {*view.study.analysis.groups} - {own.subject for own in told}
        if untold or len(told) < len(view.rows("instrument_groups")):
            return "Some results by group are in the staff report only."
    return ""
