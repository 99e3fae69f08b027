"""What is said of the agency's instrument, on page one and in its section."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from reassess_reports import wording
from reassess_reports.conclusions import answer_to, as_shown, conclusion, conclusions
from reassess_reports.document import Answer
from reassess_reports.sections import faults
from reassess_reports.view import Row, View
from reassess_schema.outputs.conclusions import CANNOT_TELL, Calibration, Conclusion, Rate
from reassess_schema.outputs.instrument.questions import InstrumentQuestion, Order
from reassess_schema.outputs.reasons import Topic
from reassess_schema.outputs.risk.questions import LARGE_GAP, Discrimination

_RANKS: dict[str, str] = {
    Discrimination.WORSE_THAN_CHANCE: "{} ranks people the wrong way",
    Discrimination.SLIGHTLY: "{} ranks people only slightly better than chance",
    Discrimination.NO_BETTER_THAN_CHANCE: "{} ranks people no clearly better than chance",
    Discrimination.TOO_IMPRECISE: "too few people reoffended to tell how well {} ranks them",
    Discrimination.CANNOT_TELL: "these data cannot tell how well {} ranks people",
}
_UNTOLD = (Discrimination.TOO_IMPRECISE, Discrimination.CANNOT_TELL)
_ORDERS: dict[str, str] = {
    Order.IN_ORDER: "It rose at every step.",
    Order.NOT_CLEARLY_OUT: "It did not rise at every step, though that may be chance.",
}
_UNJUDGED = {
    CANNOT_TELL: "cannot be judged from so few people",
    "hidden": "are judged in the staff report only",
}
_ASKED = {*InstrumentQuestion} - {InstrumentQuestion.STEP_DOWN_RATE}
_OF_NORMS = {InstrumentQuestion.PUBLISHED_NORMS, InstrumentQuestion.PUBLISHED_SPREAD}
_MOST_NAMED = 3


def instruments(whole: View) -> list[View]:
    """Those with results: the final level, the calculated one, then scales, the retired last."""
    study, every = whole.study, replace(whole, scale="", outcome="")
    views = [replace(every, scale=name) for name in [*[*study.level_scales][::-1], *study.scales]]
    return sorted((own for own in views if own.row("instrument_sample")), key=lambda v: v.retired)


def featured(whole: View) -> list[View]:
    """The level that officers act on, and whatever has published norms. Or else the first scale."""
    views, normed = instruments(whole), {norms.scale for norms in whole.study.norms}
    levels = [view for view in views if view.scale in whole.study.level_scales][:1]
    return [*levels, *(v for v in views[len(levels) :] if v.scale in normed)] or views[:1]


def outcomes(view: View) -> list[View]:
    """One that it has norms for comes first."""
    normed = {norms.outcome for norms in view.study.norms if norms.scale == view.scale}
    views = (replace(view, outcome=outcome) for outcome in view.study.modelled)
    counted = (own for own in views if own.row("instrument_sample"))
    return sorted(counted, key=lambda own: own.outcome not in normed)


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
    """About the first instrument, with what is amiss in any that is featured, for any outcome."""
    every = replace(whole, scale="", outcome="")
    if not (views := featured(whole)):
        return Answer(wording.no_answer(whole), wording.joined(*every.notes(Topic.PUBLISHED)))
    lead, *others = (own for view in views for own in outcomes(view))
    auc, shown = conclusion(lead, InstrumentQuestion.INSTRUMENT_RANKS), [v.scale for v in views]
    amiss = {
        said: rows
        for said, rows in faults.adverse(every, _ASKED).items()
        if any(row.scale in (None, *shown) and not _is_headline(lead, row) for row in rows)
    }
    return Answer(
        _ranks(lead, auc.answer) if auc else wording.no_answer(lead),
        wording.joined(
            _range(lead),
            _ORDERS.get(order(lead), ""),
            faults.in_brief(every, amiss),
            *_sound([lead, *others]),
        ),
        wording.joined(_alike(lead), *group_doubts(lead), kept_back([lead, *others])),
        next_step=_next_step(auc, {rows[0].question for rows in amiss.values()}),
    )


def order(view: View) -> str:
    """Bands can fall from end to end with no one step that is clear."""
    if answer_to(view, InstrumentQuestion.INSTRUMENT_RANKS) == Discrimination.WORSE_THAN_CHANCE:
        return "the wrong way"
    return as_shown(view, InstrumentQuestion.LEVELS_IN_ORDER)


def _is_headline(lead: View, row: Row) -> bool:
    ranks = row.question == InstrumentQuestion.INSTRUMENT_RANKS
    return bool(ranks and lead.of(row).title == lead.title)


def _next_step(auc: Conclusion | None, faulted: set[str]) -> str:
    poor = auc and auc.answer in faults.ADVERSE[InstrumentQuestion.INSTRUMENT_RANKS]
    if poor or faulted - _OF_NORMS - {InstrumentQuestion.INSTRUMENT_RANKS}:
        return "Take these findings to whoever owns the instrument, and check how it is scored."
    if faulted & _OF_NORMS:
        return "Quote this report's rates, and not the published ones."
    sure = auc and auc.answer not in _UNTOLD
    return wording.only_if(sure, "Repeat this check each year.")


def _ranks(view: View, grade: str) -> str:
    return wording.sentence(_RANKS.get(grade, "{} ranks people " + grade).format(view.name))


def _range(view: View) -> str:
    shown = [row for row in rates(view, horizon_days=horizon(view), column=None) if row.has("rate")]
    at = "level" if view.scale in view.study.level_scales else "scores of"
    ends = [f"{wording.in_100(r['rate'])} at {at} {band(r)}" for r in (*shown[:1], *shown[1:][-1:])]
    within = f"Reoffending (“{view.outcome}”) within {wording.span(horizon(view))}"
    return wording.only_if(ends, f"{within} was {wording.listed(ends)}.")


def _norms(view: View) -> Iterator[tuple[Row, str, str]]:
    """Each file of norms, what to call it, and the verdict on it."""
    rows = view.rows("published_norms")
    for row in rows:
        answer = as_shown(view, InstrumentQuestion.PUBLISHED_NORMS, subject=row["norms"])
        yield row, view.name + wording.only_if(rows[1:], f" in {row['norms']}"), answer


def _rates_were(which: str, answer: str) -> str:
    return f"The published rates for {which} {_UNJUDGED.get(answer, f'were {answer} overall')}"


def _sound(views: list[View]) -> Iterator[str]:
    """The verdicts on norms that are not among the faults."""
    norms = [each for view in views for each in _norms(view)]
    for verdict in (Calibration.NOT_CLEARLY_OFF, *_UNJUDGED):
        if names := {which: None for _, which, answer in norms if answer == verdict}:
            yield f"{_rates_were(wording.listed(names), verdict)}."


def published(view: View) -> Iterator[str]:
    for row, which, answer in _norms(view):
        times = wording.interval(row, "eo")
        times = times if view.exact else wording.unpadded(times)
        told = answer not in _UNJUDGED and row.has("eo")
        size = wording.only_if(told, f": E/O, published ÷ observed, was {times}")
        yield f"{_rates_were(which, answer)}{size}."
        if row.covers_all_scores is False:
            yield f"People with scores outside {row['norms']} are left out of its check."


def _steps(view: View, step: Rate) -> list[tuple[str, str]]:
    rows = [r for r in rates(view, horizon_days=horizon(view), column=None) if r["people"] != 0]
    return [(band(lower), band(upper)) for lower, upper in pairwise(rows) if upper["step"] == step]


def _alike(view: View) -> str:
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


def _unit(view: View) -> str:
    return "level" if view.scale in view.study.level_scales else "score"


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


def kept_back(views: list[View]) -> str:
    """A gap that is hidden for any outcome must not pass for none."""
    for view in views:
        told = conclusions(view, InstrumentQuestion.RATE_IN_GROUP)
        untold = {*view.study.analysis.groups} - {own.subject for own in told}
        if untold or len(told) < len(view.rows("instrument_groups")):
            return "Some results by group are in the staff report only."
    return ""
