"""Each input's part in a person's risk, in words, from their row of restricted/caseload.csv."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, log, log1p

from reassess.risk.model.risk_model import LEADING
from reassess_reports.pages.records import CaseFile, Line, label_of
from reassess_reports.pages.scores import points
from reassess_schema.model_file import Input, OutcomeModel, Role
from reassess_schema.outputs.risk.scoring import Mover
from reassess_schema.rules import RULES

_LABELS = {"age": "Age at the start", Role.CONTACT: "Late for assessment, or at large"}


@dataclass(frozen=True)
class RiskPart:
    label: str
    value: str
    typical: str
    ratio: float

    @property
    def bearing(self) -> str:
        if (size := abs(log(self.ratio))) < log(1.05):
            return "makes little difference"
        return f"{'raises' if self.ratio > 1 else 'lowers'} it{' a lot' * (size >= log(1.5))}"


def risk_parts(file: CaseFile, line: Line, typical: float) -> Iterator[RiskPart]:
    """They multiply to the risk over the `typical` one. An older run has none.

    The model's effects add up on the log hazard, and what they leave is the part of time. A ratio
    of risks is nearer 1 than its ratio of hazards, so all are shrunk alike.
    """
    if line.event_effect is None:
        return
    model, cells = file.records.models[line.outcome], vars(line)
    # After an event every input has another weight. That is the event's part, and not theirs.
    weight = (line.reoffended and model.repeat and model.repeat.coef[1]) or 1
    parts = []
    for source in dict.fromkeys(column.source for column in model.inputs):
        effect = cells[f"effect:{source}"] / weight - _typical_effect(model, source)
        parts.append((*_described(model, source, cells[f"value:{source}"]), effect))
    if held := cells.get(f"effect:{Mover.WIDER}"):
        parts.append(("Held down to the risk of a wider outcome", "", "", held))
    days = f"{line.days_offence_free:,} days"
    time = ("How long with no such charge, and all else", days, "")
    if line.reoffended:
        label = "Such a charge or offence in this episode"
        parts.append((label, f"yes; none for {days}", "no", line.event_effect))
        time = ("How long supervised, and all else", f"since {file.records.day(file.start)}", "")
    whole = log(log1p(-line.risk) / log1p(-typical))
    parts.append((*time, whole - sum(part[3] for part in parts)))
    shrunk = log(line.risk / typical) / whole if whole else 1
    for label, value, usual, effect in sorted(parts, key=lambda part: -part[3]):
        yield RiskPart(label, value, usual, exp(effect * shrunk))


def _typical_effect(model: OutcomeModel, source: str) -> float:
    """Effects are against the mean, but a typical person has no share of a missing score."""
    return sum(
        coef * (_typical(column) - column.centre)
        for column, coef in zip(model.inputs, model.coef[LEADING:], strict=True)
        if column.source == source
    )


def _typical(column: Input) -> float:
    if column.factors[0].coding == "missing":
        return 0
    return round(column.centre) if column.role in (Role.HISTORY, Role.CONTACT) else column.centre


def _described(model: OutcomeModel, source: str, value: float | None) -> tuple[str, str, str]:
    """A label, the person's value and the typical one."""
    column = next(column for column in model.inputs if column.source == source)
    label, term = _LABELS.get(column.source, label_of(column.source)), column.factors[0].term or ""
    if (known := model.traits.get(column.source)) is not None:
        return (
            label,
            "rare, or new to the model" if (value or 0) < 0 else known[int(value or 0)],
            "a mix",
        )
    if column.role is not Role.SCALE and column.source not in model.traits:
        label += " in this episode" * (column.role is Role.HISTORY)
        return label, "yes" if value else "no", f"mostly {'yes' if column.centre > 0.5 else 'no'}"
    if column.role is Role.SCALE and term != column.source:
        rule = term.removesuffix(f"({column.source})")
        label += f": {RULES[rule].phrase if rule in RULES else term}"
    # The model fills a missing number with the mean of everyone who has one.
    return (
        label,
        "none that is current" if value is None else points(value),
        points(column.factors[0].fill),
    )
