"""A risk model's inputs: which they are, and their values on any day of any cohort."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reassess.arrays import NEVER, Floats, earliest, run_starts
from reassess.cohort import Cohort
from reassess.models.encoder import learn_encoding, source_of
from reassess.models.encoding import Category, Coding, Curve, Feature, Missing, Number
from reassess.models.terms import Histories, SecondTerm, Variable
from reassess.person_time import indicators
from reassess.person_time.counting_process import CountingProcess
from reassess.person_time.landmarks import Landmarks
from reassess.person_time.steps import Breaks, Days, Moments, StepFunction
from reassess_schema.model_file import Factor, Input, Role
from reassess_schema.study.settings import label_key
from reassess_schema.study.term_parser import TermParser
from reassess_schema.study.terms import (
    After,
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
_PRIOR_SD = 1.5
"""Of a log hazard ratio: for the step between two values, or else for one SD."""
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
            if factor.first_days is None:
                row *= _step(factor, parser, histories).at(reading)
            else:
                row *= days.day < factor.first_days
        row -= column.centre
    return x


def _step(factor: Factor, parser: TermParser, histories: Histories) -> StepFunction:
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
    drafts += _earlier_events(cohort, outcome)
    names = (c.variable.name for f in features for c in f.codings if isinstance(c.variable, Trait))
    traits = {name: _common_categories(cohort, name) for name in dict.fromkeys(names)}
    values = input_values(drafts, traits, histories, marks.days)
    settled = [_settled(draft, own, marks) for draft, own in zip(drafts, values, strict=True)]
    inputs, values = list(filter(None, settled)), values[[kept is not None for kept in settled]]
    values -= np.array([column.centre for column in inputs])[:, None]
    return inputs, traits, values


def _drafts(feature: Feature, histories: Histories, rows: Moments) -> Iterator[Input]:
    variable = _written(feature.codings[0].variable)
    of_scale = scales_in(variable) if isinstance(variable, Simple) else []
    factors = [_factor(coding, histories, rows) for coding in feature.codings]
    source, role = (of_scale[0], Role.SCALE) if of_scale else (source_of(variable), Role.COVARIATE)
    yield (draft := _draft(feature.name, source, role, factors))
    if feature.is_indicator and of_scale:
        early = [*factors, Factor(first_days=_FIRST_DAYS)]
        yield draft.model_copy(update={"name": f"{draft.name} at the start", "factors": early})


def _written(variable: Variable) -> Variable:
    """A study cannot write a rule's second term by itself, so it goes by its rule's name."""
    return variable.score if isinstance(variable, SecondTerm) else variable


def _draft(name: str, source: str, role: Role, factors: list[Factor]) -> Input:
    return Input(name=name, source=source, role=role, factors=factors, centre=0, prior_sd=1)


def _factor(coding: Coding, histories: Histories, rows: Moments) -> Factor:
    term, second = str(_written(coding.variable)), isinstance(coding.variable, SecondTerm)
    if isinstance(coding, Category):
        return Factor(term=term, coding="category", category=coding.name)
    if isinstance(coding, Missing):
        return Factor(term=term, coding="missing")
    # With the mean for a missing number, its indicator's prior is centred on no difference.
    fill = float(np.nanmean(histories[coding.variable].at(rows)))
    if isinstance(coding, Curve):
        return Factor(
            term=term, coding="curve", fill=fill, knots=[*coding.knots], position=coding.position
        )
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


def _common_categories(cohort: Cohort, name: str) -> list[str] | None:
    column = cohort.traits[name]
    if column.dtype != "category":
        return None
    sizes = cohort.person_id.groupby(column, observed=True).nunique()
    return [str(category) for category in sizes.index[sizes >= FEWEST_PEOPLE]]


def _settled(draft: Input, values: Floats, marks: Landmarks) -> Input | None:
    """None if few people differ from the rest, as with a rare category or a product with one."""
    lowest = values == values.min()
    two_valued = bool((lowest | (values == values.max())).all())
    sides = (
        (lowest, ~lowest) if two_valued else (values != np.quantile(values, 0.5, method="lower"),)
    )
    if min(run_starts(marks.person[side]).sum() for side in sides) < FEWEST_PEOPLE:
        return None
    unit = np.ptp(values) if two_valued else values.std()
    return draft.model_copy(
        update={"centre": float(values.mean()), "prior_sd": float(_PRIOR_SD / unit)}
    )
