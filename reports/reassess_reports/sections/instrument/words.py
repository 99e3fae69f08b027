"""What is said of the agency's instrument, on page one and in its section."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, conclusion, conclusions
from reassess_reports.document import Answer
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import Calibration, Conclusion, Rate
from reassess_schema.outputs.instrument.questions import InstrumentQuestion, Order
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.questions import LARGE_GAP, Discrimination

_RANKS: dict[str, str] = {
    Discrimination.SLIGHTLY: "{} ranks people only slightly better than chance",
    Discrimination.NO_BETTER_THAN_CHANCE: "{} ranks people no clearly better than chance",
    Discrimination.TOO_IMPRECISE: "too few people reoffended to tell how well {} ranks them",
    Discrimination.CANNOT_TELL: "these data cannot tell how well {} ranks people",
}
_POOR = (Discrimination.SLIGHTLY, Discrimination.NO_BETTER_THAN_CHANCE)
_MOST_NAMED = 4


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
    return Answer(headline, wording.joined(*said), wording.joined(alike(lead), *group_doubts(lead)))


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
        several = len(view.rows("published_norms")) > 1
        which = f"The published rates{wording.only_if(several, ' in ' + row['norms'])}"
        if answer == Calibration.CANNOT_TELL:
            yield f"{which} cannot be judged from so few people."
        else:
            yield f"{which} were {answer}, at {wording.interval(row, 'eo', 1)} times those here."
    yield from view.notes(Topic.PUBLISHED)


def _steps(view: View, step: Rate) -> list[tuple[str, str]]:
    rows = rates(view, horizon_days=horizon(view), column=None)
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


def _groups(view: View, answer: Rate) -> list[Conclusion]:
    return conclusions(view, InstrumentQuestion.RATE_IN_GROUP, answer=answer)


def _named(groups: list[Conclusion]) -> str:
    if len(groups) > _MOST_NAMED:
        return f"{len(groups)} groups"
    return wording.listed(f"{group.subject} “{group.group!s:.30}”" for group in groups)


def _group_faults(view: View) -> Iterator[str]:
    ways = {way: _groups(view, way) for way in (Rate.HIGHER, Rate.LOWER)}
    if gaps := [f"{way} for {_named(groups)}" for way, groups in ways.items() if groups]:
        same = "level" if view.scale in view.study.level_scales else "score"
        yield f"At the same {same}, recorded reoffending was {', and '.join(gaps)}."


def group_doubts(view: View) -> Iterator[str]:
    """That no gap was found is never said without the size of one that could have been missed."""
    if not (columns := view.study.analysis.groups):
        yield "No groups were named, so none was checked."
    if quiet := _groups(view, Rate.NO_CLEAR_DIFFERENCE):
        gap = max(max(own.high or LARGE_GAP, 1 / (own.low or 1)) for own in quiet) - 1
        yield f"For {_named(quiet)} no gap is clear, but one of {gap:.0%} cannot be ruled out."
    if unsure := _groups(view, Rate.CANNOT_TELL):
        yield f"For {_named(unsure)} the gap is too uncertain to judge."
    told = conclusions(view, InstrumentQuestion.RATE_IN_GROUP)
    if {*columns} - {own.subject for own in told} or len(told) < len(
        view.rows("instrument_groups")
    ):
        yield f"{'Other groups' if told else 'Results by group'} are in the staff report only."
