"""A risk model's inputs: which they are, and their values on any day of any cohort."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reassess.arrays import NEVER, Floats, Mask, earliest, run_starts
from reassess.cohort import Cohort
from reassess.models.encoder import learn_encoding, source_of
from reassess.models.encoding import Category, Coding, Curve, Feature, Missing, Number
from reassess.models.terms import Histories, SecondTerm, Variable
from reassess.person_time import indicators
from reassess.person_time.counting_process import CountingProcess
from reassess.person_time.landmarks import Landmarks
from reassess.person_time.rhythm import overdue_days, usual_gap
from reassess.person_time.steps import Breaks, Days, Moments, StepFunction
from reassess_schema.model_file import Factor, Input, Role
from reassess_schema.study.settings import label_key
from reassess_schema.study.sources import PeriodKind
from reassess_schema.study.term_parser import TermParser
from reassess_schema.study.terms import (
    After,
    During,
    Product,
    Score,
    Simple,
    Spline,
    Term,
    Trait,
    scales_in,
)

FEWEST_PEOPLE = 11
"""An input that marks fewer is left out: its coefficient would be about those people."""
_PRIOR_SD = 0.5
"""Of a log hazard ratio: for the step between two values, one SD of a score or two of a number."""
_WIDE_SD = 1.5
"""For a spline's columns, which nearly cancel, and for being at large, which can hide most
offences."""
OTHER_OFFENCE = "earlier other offence"
_OWN_SDS = {OTHER_OFFENCE: 1.0, "late": 1.0, "overdue": 0.3}
"""Whoever is overdue is mostly late too, and the second says little more."""
_LATE = 4 / 3
"""Times the usual gap. Someone who has stopped coming shows by then, long before being overdue."""
_FIRST_DAYS = 60
"""A scale that is not scored yet at the start says less than one that is never scored."""
_OTHER_TYPES = 3
_FEWEST_WITH_A_TYPE = 30


class Reading:
    """Single days, with each history looked up only once."""

    def __init__(self, days: Days) -> None:
        self.days, self.episode = days, days.episode
        self.positions: dict[Breaks, np.ndarray] = {}

    def position(self, breaks: Breaks) -> np.ndarray:
        if breaks not in self.positions:
            self.positions[breaks] = self.days.position(breaks)
        return self.positions[breaks]


def input_values(
    inputs: Sequence[Input], traits: Mapping[str, object], histories: Histories, days: Days
) -> Floats:
    """Less their centres, with the shape (inputs, days)."""
    x, reading = np.ones((len(inputs), len(days.day))), Reading(days)
    parser = TermParser(histories.cohort.study, traits.__contains__)
    for row, column in zip(x, inputs, strict=True):
        for factor in column.factors:
            if factor.first_days is not None:
                row *= days.day < factor.first_days
            elif factor.waits is not None:
                row *= _out_of_contact(histories, factor.waits, days)
            else:
                row *= step_of(factor, parser, histories).at(reading)
        row -= column.centre
    return x


def days_since_score(histories: Histories, scale: str, days: Days) -> Floats:
    """NaN for someone who has had none."""
    assessed = histories.readings(scale).assessments
    latest = np.pad(assessed.day * 1.0, (0, 1), constant_values=np.nan)[days.position(assessed)]
    return np.asarray(days.day - latest)


def _out_of_contact(histories: Histories, waits: Mapping[str, int], days: Days) -> Mask:
    cohort = histories.cohort
    ages = np.array([days_since_score(histories, scale, days) for scale in waits])
    allowed = np.where(np.isnan(ages), np.inf, np.array([*waits.values()])[:, None]).min(axis=0)
    ends = cohort.length if cohort.supervised_days is None else cohort.supervised_days
    expected = (days.day <= ends[days.episode]) & ~cohort.custody.holds(days.episode, days.day)
    return np.asarray(expected & (np.fmin.reduce(ages) > allowed))


def step_of(factor: Factor, parser: TermParser, histories: Histories) -> StepFunction:
    if factor.event_types is not None:
        return _on_record(histories.cohort, factor.event_types)
    term = parser.parse(factor.term or "")
    assert not isinstance(term, Product | Spline), "a factor is one variable"
    variable = SecondTerm(term) if factor.second_term and isinstance(term, Score) else term
    number = Number(variable, factor.fill)
    match factor.coding:
        case "number":
            return number.read(histories)
        case "curve":
            return Curve(number, tuple(factor.knots), factor.position).read(histories)
        case "missing":
            return Missing(variable).read(histories)
        case "category":
            of = variable if isinstance(variable, After) else Trait(str(variable))
            return Category(of, factor.category or "", "").read(histories)


def _on_record(cohort: Cohort, types: Sequence[str]) -> StepFunction:
    """From the day of entry where that is known, since that is when it can bear on a stated
    risk."""
    events = cohort.events.where(cohort.events.of_types(types))
    known = np.where(events.recorded == NEVER, events.day, events.recorded)
    return indicators.since(earliest(events.episode, known, len(cohort)))


def learn_inputs(
    terms: Sequence[Term], outcome: str, histories: Histories, marks: Landmarks
) -> tuple[list[Input], dict[str, list[str] | None], Floats]:
    """The inputs, the columns that they use with each one's common categories, and their values."""
    cohort, reading = histories.cohort, Reading(marks.days)
    # The encoder would drop a category with no events, and its people would get the commonest
    # category's risk. The priors keep such a coefficient finite, so every row passes for an event.
    event = np.ones(len(marks), dtype=bool)
    positions = {breaks: reading.position(breaks) for breaks in histories.breaks(terms)}
    rows = CountingProcess(marks.episode, marks.day, marks.day + 1, event, positions)
    features = learn_encoding(terms, histories, rows).features
    drafts = [column for feature in features for column in _drafts(feature, histories, rows)]
    drafts += [*_earlier_events(cohort, outcome), *_lost_contact(cohort, terms)]
    drafts = [*{draft.name: draft for draft in drafts}.values()]  # a study may list an absconding
    names = (c.variable.name for f in features for c in f.codings if isinstance(c.variable, Trait))
    traits = {name: _common_categories(cohort, name) for name in dict.fromkeys(names)}
    values = input_values(drafts, traits, histories, marks.days)
    curved = {f.term for column in drafts for f in column.factors if f.coding == "curve"}
    inputs: dict[int, Input] = {}
    for at, draft in enumerate(drafts):
        # Scores that are missing together share the first one's indicator.
        if _marks_missing(draft) and any(
            _marks_missing(inputs[other]) and _few(marks, values[at] != values[other])
            for other in inputs
        ):
            continue
        if settled := _settled(draft, values[at], marks, curved):
            inputs[at] = settled
    values = values[[*inputs]]
    values -= np.array([column.centre for column in inputs.values()])[:, None]
    return [*inputs.values()], traits, values


def _marks_missing(column: Input) -> bool:
    return column.factors[0].coding == "missing"


def _few(marks: Landmarks, rows: Mask) -> bool:
    return bool(run_starts(marks.person[rows]).sum() < FEWEST_PEOPLE)


def _drafts(feature: Feature, histories: Histories, rows: Moments) -> Iterator[Input]:
    variable = _written(feature.codings[0].variable)
    of_scale = _scales_behind(variable)
    factors = [_factor(coding, histories, rows) for coding in feature.codings]
    source, role = (of_scale[0], Role.SCALE) if of_scale else (source_of(variable), Role.COVARIATE)
    yield (draft := _draft(feature.name, source, role, factors))
    if feature.is_indicator and of_scale:
        early = [*factors, Factor(first_days=_FIRST_DAYS)]
        yield draft.model_copy(update={"name": f"{draft.name} at the start", "factors": early})


def _written(variable: Variable) -> Variable:
    """A study cannot write a rule's second term by itself, so it goes by its rule's name."""
    return variable.score if isinstance(variable, SecondTerm) else variable


def _scales_behind(variable: Variable) -> list[str]:
    return scales_in(variable) if isinstance(variable, Simple) else []


def _draft(name: str, source: str, role: Role, factors: list[Factor]) -> Input:
    usual = _WIDE_SD if role is Role.CONTACT else _PRIOR_SD
    sd = usual if role is Role.COVARIATE else _OWN_SDS.get(name, usual)
    return Input(name=name, source=source, role=role, factors=factors, centre=0, prior_sd=sd)


def _factor(coding: Coding, histories: Histories, rows: Moments) -> Factor:
    term, second = str(_written(coding.variable)), isinstance(coding.variable, SecondTerm)
    if isinstance(coding, Category):
        return Factor(term=term, coding="category", category=coding.name)
    if isinstance(coding, Missing):
        return Factor(term=term, coding="missing")
    # With the mean for a missing number, its indicator's prior is centred on no difference.
    fill = float(np.nanmean(histories[coding.variable].at(rows)))
    if isinstance(coding, Curve):
        # The priors are on a spline's columns, which are not symmetric. Counting the knots from the
        # scale's best end gives the same risks whichever way its scores are written.
        study, scales = histories.cohort.study, _scales_behind(coding.variable)
        knots = [*coding.knots[:: study.all_scales[scales[0]].direction if scales else 1]]
        return Factor(term=term, coding="curve", fill=fill, knots=knots, position=coding.position)
    return Factor(term=term, second_term=second, fill=fill)


def _earlier_events(cohort: Cohort, outcome: str) -> Iterator[Input]:
    """Offences of other outcomes, taken together, and the commonest other kinds of event."""
    study, events = cohort.study, cohort.events
    ending = {*map(label_key, [*study.outcomes[outcome], *study.analysis.competing])}
    offences = {*map(label_key, study.outcome_types)} - ending
    people = {
        name: cohort.count_people(events.episode[events.type == i])
        for i, name in enumerate(events.names)
        if name not in ending | offences
    }
    common = [name for name in people if people[name] >= _FEWEST_WITH_A_TYPE]
    kinds = {name: [name] for name in sorted(common, key=lambda name: -people[name])[:_OTHER_TYPES]}
    for name, types in ({"other offence": sorted(offences)} | kinds).items():
        yield _draft(
            f"earlier {name}", f"earlier {name}", Role.HISTORY, [Factor(event_types=types)]
        )


def _lost_contact(cohort: Cohort, terms: Sequence[Term]) -> Iterator[Input]:
    """Being late or overdue for the scales that are routinely scored again, and being at large."""
    scales = {scale for term in terms for scale in scales_in(term)} - {*cohort.retired}
    dynamic = (scale for scale in cohort.study.dynamic_scales if scale in scales)
    gaps = {scale: gap for scale in dynamic if (gap := usual_gap(cohort, scale))}
    late = {scale: round(_LATE * gap) for scale, gap in gaps.items()}
    overdue = {scale: overdue_days(cohort, scale) for scale in gaps}
    factors = {"late": Factor(waits=late), "overdue": Factor(waits=overdue)} if gaps else {}
    for name, period in cohort.study.data.periods.items():
        if period.kind is PeriodKind.ABSCONDED:
            factors[str(During(name))] = Factor(term=str(During(name)))
    for name, factor in factors.items():
        yield _draft(name, Role.CONTACT.value, Role.CONTACT, [factor])


def _common_categories(cohort: Cohort, name: str) -> list[str] | None:
    column = cohort.traits[name]
    if column.dtype != "category":
        return None
    sizes = cohort.person_id.groupby(column, observed=True).nunique()
    return [str(category) for category in sizes.index[sizes >= FEWEST_PEOPLE]]


def _settled(
    draft: Input, values: Floats, marks: Landmarks, curved: set[str | None]
) -> Input | None:
    """None if few people differ from the rest, as with a rare category or a product with one."""
    lowest = values == values.min()
    two_valued = bool((lowest | (values == values.max())).all())
    sides = (
        (lowest, ~lowest) if two_valued else (values != np.quantile(values, 0.5, method="lower"),)
    )
    if any(_few(marks, side) for side in sides):
        return None
    unit = np.ptp(values) if two_valued else values.std() * (1 if draft.role is Role.SCALE else 2)
    in_curve = any(f.term in curved and f.coding != "missing" for f in draft.factors)
    sd = _WIDE_SD / values.std() if in_curve else draft.prior_sd / unit
    return draft.model_copy(update={"centre": float(values.mean()), "prior_sd": float(sd)})
