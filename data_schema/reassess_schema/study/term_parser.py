"""Reads a term as a study writes it. It only matches patterns, and runs nothing as code."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from reassess_schema.errors import InputError
from reassess_schema.rules import RULES
from reassess_schema.study import Study
from reassess_schema.study.settings import header_key, label_key
from reassess_schema.study.terms import (
    After,
    Change,
    During,
    Prior,
    Product,
    Score,
    Simple,
    Spline,
    Term,
    Trait,
    WindowMean,
)

_CALL = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)
_COLON = re.compile(r":(?![^(]*\))")
_WITH_NUMBER = re.compile(r"(.*?)\s*,\s*(\d{1,5})", re.DOTALL | re.ASCII)
_MOST_FACTORS = 3
_FREEDOMS = range(2, 7)


@dataclass(frozen=True)
class TermParser:
    study: Study
    is_column: Callable[[str], bool]
    """A header can look like anything, such as "Age (years)", so columns are tried first."""

    def parse(self, text: str) -> Term:
        whole = self.is_column(text) or text in self.study.all_scales
        parts = [text] if whole else [part.strip() for part in _COLON.split(text)]
        try:
            if len(parts) > _MOST_FACTORS:
                raise ValueError(f"a product can have at most {_MOST_FACTORS} parts")
            found = tuple(map(self._factor, parts))
        except ValueError as error:
            raise InputError(f"The term {text!r} cannot be used: {error}.") from None
        return Product(found) if len(found) > 1 else found[0]

    def _factor(self, text: str) -> Simple | Spline:
        call = _CALL.fullmatch(text)
        if self.is_column(text) or not call or call[1].lower() != "spline":
            return self._simple(text)
        numbered = _WITH_NUMBER.fullmatch(call[2].strip())
        inner, freedom = (numbered[1], int(numbered[2])) if numbered else (call[2].strip(), 3)
        if freedom not in _FREEDOMS:
            raise ValueError(f"a spline has {_FREEDOMS[0]} to {_FREEDOMS[-1]} degrees of freedom")
        return Spline(self._simple(inner), freedom)

    def _simple(self, text: str) -> Simple:
        scales = list(self.study.all_scales)
        if self.is_column(text):
            return Trait(text)
        if not _among(text, scales) and (call := _CALL.fullmatch(text)):
            return self._call(call[1].lower(), call[2].strip())
        if _among(text, scales) or _among(text.partition(".")[0], scales):
            return Score("latest", *self._measure(text), bare=True)
        raise ValueError(f"there is no column or scale called {text!r}. {self._choices()}")

    def _call(self, function: str, argument: str) -> Simple:
        study = self.study
        if function in RULES:
            scale, part = self._measure(argument)
            if RULES[function].needs_drift_model and (part or scale not in study.dynamic_scales):
                raise ValueError(f"{function} needs the total of a dynamic scale. Use another rule")
            return Score(function, scale, part)
        if function == "change":
            return Change(*self._measure(argument))
        if function == "mean":
            if not (numbered := _WITH_NUMBER.fullmatch(argument)) or not int(numbered[2]):
                raise ValueError("mean takes a scale and a number of days, as in mean(acute, 90)")
            return WindowMean(self._scale(numbered[1]), int(numbered[2]))
        if function in ("during", "after"):
            period = _chosen("period", argument, list(study.data.periods))
            return During(period) if function == "during" else After(period)
        if function == "prior" and argument:
            return Prior(_among(argument, list(study.outcomes)) or label_key(argument))
        raise ValueError(f"{function}({argument}) is not known here. {self._choices()}")

    def _measure(self, text: str) -> tuple[str, str | None]:
        """A scale, or one of its items or domains, as in stable.peers."""
        if scale := _among(text, list(self.study.all_scales)):
            return scale, None
        name, _, part = text.partition(".")
        scale = self._scale(name)
        definition = self.study.all_scales[scale]
        return scale, _chosen("item or domain", part, [*definition.items, *definition.domains])

    def _scale(self, text: str) -> str:
        if self.is_column(text) and not _among(text, list(self.study.all_scales)):
            raise ValueError(f"{text!r} is a column, which has no history. Write it by itself")
        return _chosen("scale", text, list(self.study.all_scales))

    def _choices(self) -> str:
        return (
            "A term is a column of the people table or the orders, age (given birth_date), a scale "
            f"({', '.join(self.study.all_scales)}) or scale.item, RULE(scale) for a rule among "
            f"{', '.join(RULES)}, change(scale), mean(scale, days), during(period), after(period), "
            "prior(outcome or type), spline(term), or a product a:b. A column of the assessments "
            "must first be a scale under [scales], or a source's calculated_level or final_level"
        )


def _among(text: str, names: list[str]) -> str | None:
    return text if text in names else {header_key(n): n for n in names}.get(header_key(text))


def _chosen(kind: str, text: str, names: list[str]) -> str:
    if (name := _among(text, names)) is None:
        raise ValueError(
            f"there is no {kind} called {text!r}. The study has {', '.join(names) or 'none'}"
        )
    return name
