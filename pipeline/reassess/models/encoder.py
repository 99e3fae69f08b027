"""Learns an encoding from a model's rows. Nobody is left out for a missing value.

A missing number is 0, with an indicator beside it. A category or an indicator with no events would
have a hazard ratio of 0, so it joins the commonest category, or takes the median.
"""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from reassess.arrays import Floats, is_binary, run_starts
from reassess.models.encoding import Category, Coding, Curve, Encoding, Feature, Missing, Number
from reassess.models.terms import AnyTerm, Histories, SecondTerm, Variable, variables
from reassess.person_time.counting_process import CountingProcess
from reassess.stats.newton import TermLabel
from reassess.stats.splines import place_knots
from reassess_schema.study.terms import After, Change, Product, Score, Spline, Trait, measure_name

_IF_SEPARATED = ". Join its rare values to others, or leave it out"
_NO_EXIT = "no exit yet"


def learn_encoding(
    terms: Iterable[AnyTerm], histories: Histories, rows: CountingProcess
) -> Encoding:
    encoder = _Encoder(histories, rows)
    features = tuple(feature for term in terms for feature in encoder.features(term))
    return Encoding(features, tuple(dict.fromkeys(encoder.remarks)))


def source_of(variable: Variable) -> str:
    """The scale or column that a variable comes from. All of a scale's are missing together."""
    variable = variable.score if isinstance(variable, SecondTerm) else variable
    return measure_name(variable) if isinstance(variable, Score | Change) else str(variable)


def _stem(coding: Coding) -> str:
    """A spline's further columns are marked with primes, as in R's rms."""
    return str(coding.variable) + ("'" * (coding.position + 1) if isinstance(coding, Curve) else "")


class _Encoder:
    def __init__(self, histories: Histories, rows: CountingProcess) -> None:
        self.histories, self.rows = histories, rows
        self.remarks: list[str] = []
        self._indicated: set[str] = set()

    def features(self, term: AnyTerm) -> Iterator[Feature]:
        """The term's own columns, then an indicator for each source that has none yet."""
        factors = term.factors if isinstance(term, Product) else (term,)
        choices = [self._factor(factor) for factor in factors]
        for codings in product(*choices):
            stem = ":".join(map(_stem, codings))
            feature = Feature(term, stem, codings, TermLabel(stem, _IF_SEPARATED))
            if self._has_contrast(feature):
                yield feature
        for variable in variables(term):
            missing, source = np.isnan(self._values(variable)), source_of(variable)
            if source not in self._indicated and self._events_on_both_sides(missing):
                self._indicated.add(source)
                name = f"missing({source})"
                yield Feature(term, name, (Missing(variable),), TermLabel(name))

    def _factor(self, factor: AnyTerm) -> list[Coding]:
        codings = [coding for variable in variables(factor) for coding in self._codings(variable)]
        if not (isinstance(factor, Spline) and codings and isinstance(codings[0], Number)):
            return codings
        values, days = self._values(factor.of), self.rows.stop - self.rows.start
        known = ~np.isnan(values)
        knots = place_knots(values[known], days[known] * 1.0, factor.freedom) if known.any() else ()
        return [*codings, *(Curve(codings[0], knots, i) for i in range(len(knots) - 2))]

    def _values(self, variable: Variable) -> Floats:
        return self.histories[variable].at(self.rows)

    def _events_on_both_sides(self, side: np.ndarray) -> bool:
        """Each on a day when the other side is at risk too, or its hazard ratio has no limit."""
        days, on_side = self.rows.stop[self.rows.event], side[self.rows.event]
        return self.rows.at_risk_on(days[on_side], ~side) and self.rows.at_risk_on(
            days[~on_side], side
        )

    def _codings(self, variable: Variable) -> list[Coding]:
        traits = self.histories.cohort.traits
        if isinstance(variable, Trait) and traits[variable.name].dtype == "category":
            return self._categories(variable)
        if isinstance(variable, After):
            exits = self.histories.cohort.periods[variable.period].exit
            if exits is not None and len(kinds := exits.remove_unused_categories().categories):
                return [Category(variable, kind, _NO_EXIT) for kind in kinds]
        values = self._values(variable)
        missing = np.isnan(values)
        if not missing.any() or self._events_on_both_sides(missing):
            return [Number(variable)]
        source = source_of(variable)
        of_events = missing[self.rows.event]
        if missing.all() or (of_events.any() and of_events.all()):
            self.remarks.append(
                f"Nobody with a value for {source} had an event, so it is left out."
            )
            return []
        self.remarks.append(
            f"Too few events compare those with and without {source}, so blanks take its median."
            if of_events.any()
            else f"Nobody had an event while without a value for {source}, so they take its median."
        )
        firsts = values[~missing][run_starts(self.rows.episode[~missing])]
        return [Number(variable, float(np.median(firsts)))]

    def _categories(self, trait: Trait) -> list[Coding]:
        column, episode = self.histories.cohort.traits[trait.name], self.rows.episode
        sizes, events = (
            column.iloc[episode[counted]].value_counts(sort=False)
            for counted in (run_starts(episode), self.rows.event)
        )
        if (sizes > 0).sum() == 1:
            self.remarks.append(f"{trait} is the same for everyone analysed, so it is left out.")
        if ((sizes > 0) & (events == 0)).any():
            self.remarks.append(f"A category of {trait} had no events, so it joins the commonest.")
        kept = sizes[events > 0]
        return [
            Category(trait, name, kept.idxmax()) for name in kept.index if name != kept.idxmax()
        ]

    def _has_contrast(self, feature: Feature) -> bool:
        """Not if it is constant, or has two values and no event at one of them."""
        values = feature.regressor(self.histories, self.rows).on()
        if not len(values) or values.min() == values.max():
            self.remarks.append(
                f"{feature.stem} is the same for everyone analysed, so it is left out."
            )
            return False
        if is_binary(values) and not self._events_on_both_sides(values == values.max()):
            self.remarks.append(
                f"One of the two values of {feature.stem} had no events while the other was at "
                "risk, so it is left out."
            )
            return False
        return True
