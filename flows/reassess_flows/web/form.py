"""The form that starts an analysis: its fields, and the checks on what was sent."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from starlette.datastructures import FormData

from reassess.ingest.load import inspect
from reassess.ingest.values.date_text import day_number
from reassess.risk.model.inputs import FEWEST_PEOPLE
from reassess_flows.runs.request import Request
from reassess_flows.web import wording
from reassess_flows.web.offer import Offer
from reassess_schema.errors import InputError
from reassess_schema.rules import RULES
from reassess_schema.study import Study

SUBSET = "subset:"
_TOO_FEW = "Those choices leave too few people, or nobody. Tick others, or give a later day."
_NOT_OFFERED = "That is not among the choices. The study or its records may have changed."


@dataclass(frozen=True)
class Ticks:
    """A set of tick boxes."""

    legend: str
    labels: Mapping[str, str]
    """By value."""
    usual: Sequence[str] = ()
    """What the study as written has."""


@dataclass
class RunForm:
    study: Study
    offer: Offer
    sent: FormData | None = None
    mistakes: dict[str, str] = field(default_factory=dict)
    """By field. None repeats what was sent, which could be anything."""

    @property
    def fields(self) -> dict[str, Ticks]:
        study = self.study
        rules = {name: wording.sentence(spec.phrase) for name, spec in RULES.items()}
        parts = {str(part): label for part, label in wording.PARTS.items()}
        fields = {
            "outcomes": Ticks("Outcomes", {name: name for name in study.outcomes}, study.modelled),
            "only": Ticks("Parts", parts, list(parts)),
            "rules": Ticks("Rules to compare", rules, study.analysis.rules or list(rules)),
        }
        for column, values in self.offer.items():
            fields[SUBSET + column] = Ticks(column, {v: v for v in values})
        return {name: ticks for name, ticks in fields.items() if ticks.labels}

    def ticked(self, name: str) -> list[str]:
        if self.sent is None:
            return list(self.fields[name].usual)
        return list(dict.fromkeys(map(str, self.sent.getlist(name))))

    @property
    def as_of(self) -> str:
        return str(self.sent.get("as_of", "")).strip() if self.sent else ""

    def applied_to(self, whole: Request) -> Request | None:
        """The request with the form's choices, or None if `mistakes` has any."""
        chosen = {name: self._chosen(name, ticks) for name, ticks in self.fields.items()}
        request = replace(
            whole,
            outcomes=chosen.get("outcomes"),
            only=chosen["only"],
            rules=chosen["rules"],
            subset=self._subset(chosen),
            as_of=self._day(),
        )
        if not self.mistakes:
            try:
                _check_enough_left(request)
            except InputError as error:
                self.mistakes["form"] = error.loggable
        return None if self.mistakes else request

    def _chosen(self, name: str, ticks: Ticks) -> list[str] | None:
        """None where it is as the study has it."""
        ticked = self.ticked(name)
        if not {*ticked} <= {*ticks.labels}:
            self.mistakes[name] = _NOT_OFFERED
        elif ticks.usual and not ticked:
            self.mistakes[name] = "Tick at least one."
        elif {*ticked} != {*ticks.usual}:
            return ticked
        return None

    def _subset(self, chosen: Mapping[str, list[str] | None]) -> dict[str, list[str]] | None:
        # A column that has gone must not be dropped quietly, or the run would be of everyone.
        if any(name.startswith(SUBSET) and name not in chosen for name in self.sent or ()):
            self.mistakes["subset"] = _NOT_OFFERED
        subset = {
            name.removeprefix(SUBSET): values
            for name, values in chosen.items()
            if values and name.startswith(SUBSET)
        }
        return subset or None

    def _day(self) -> dt.date | int | None:
        if not self.as_of:
            return None
        try:
            day = _parse_day(self.as_of, self.study.data.time == "dates")
            self._check_covered(day)
        except InputError as error:
            self.mistakes["as_of"] = str(error)
            return None
        return day

    def _check_covered(self, day: dt.date | int) -> None:
        """A slip that lies past the records would cut nothing, and pass for a run as of then."""
        ends = (self.study.data.extract_date, self.study.analysis.as_of)
        last = min((end for end in ends if isinstance(end, type(day))), default=None)
        if isinstance(day, dt.date) and day > dt.date.today():
            raise InputError("That day is in the future. Give an earlier one, or leave it blank.")
        if last is not None and day_number(day) > day_number(last):
            raise InputError(f"The records end on {last}. Give an earlier day, or leave it blank.")


def _check_enough_left(request: Request) -> None:
    """Reads the records as the run would, since choices that pass alone may not pass together."""
    study = request.study()
    if not request.subset and request.as_of is None:
        return
    intake = inspect(study)
    if intake.cohort.person_id.nunique() < FEWEST_PEOPLE:
        raise InputError(_TOO_FEW)
    if intake.blocking:
        raise InputError(*intake.blocking)


def _parse_day(text: str, dates: bool) -> dt.date | int:
    if not dates:
        if not re.fullmatch(r"-?[0-9]{1,7}", text):
            raise InputError("This study counts in days. Give a whole number, such as 730.")
        return int(text)
    if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        raise InputError("Write the date as year, month and day, such as 2023-12-31.")
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise InputError("There is no such day. Check the month and the day.") from None
