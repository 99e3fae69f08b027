"""Each input's part in a person's risk, in words, from their row of restricted/caseload.csv."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, log, log1p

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

    The model's effects add up on the log hazard, and what they leave is the part of time and of any
    event. A ratio of risks is nearer 1 than its ratio of hazards, so all are shrunk alike.
    """
    if line.risk_if_clean is None:
        return
    model, cells = file.records.models[line.outcome], vars(line)
    inputs = {column.source: column for column in reversed(model.inputs)}
    parts = [
        (*_described(model, column, cells[f"value:{source}"]), cells[f"effect:{source}"])
        for source, column in reversed(inputs.items())
    ]
    if held := cells.get(f"effect:{Mover.WIDER}"):
        parts.append(("Held down to the risk of a wider outcome", "", "", held))
    whole = log(log1p(-line.risk) / log1p(-typical))
    time = (
        "A charge or offence in this episode, and the time since"
        if line.reoffended
        else "Time with no such offence, and all else"
    )
    parts.append(
        (time, f"{line.days_offence_free:,} days", "", whole - sum(part[3] for part in parts))
    )
    shrunk = log(line.risk / typical) / whole if whole else 1
    for label, value, usual, effect in sorted(parts, key=lambda part: -part[3]):
        yield RiskPart(label, value, usual, exp(effect * shrunk))


def _described(model: OutcomeModel, column: Input, value: float | None) -> tuple[str, str, str]:
    """A label, the person's value and the typical one."""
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
