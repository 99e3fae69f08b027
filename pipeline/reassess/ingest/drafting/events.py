"""Files and columns of events, and which of their types are reoffending."""

import re
from dataclasses import dataclass, field

import numpy as np

from reassess.ingest.drafting import words
from reassess.ingest.drafting.fields import Field, in_order
from reassess.ingest.drafting.questions import UNKNOWN, USED, questions
from reassess.ingest.drafting.survey import Found, first
from reassess.ingest.drafting.tables import CHECK, Table
from reassess_schema.study.settings import header_key

_OUTCOME = f"{words.REOFFENDING}|{words.DEATH}|{words.VIOLATION}"
_COMPETING = "competing"


@dataclass
class Types:
    """Event types, by what they mean for the analysis."""

    offences: list[str] = field(default_factory=list)
    competing: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    unlisted: bool = False
    """Some file's types cannot be written down, so no outcome can be drafted whole."""

    def add(self, kind: str) -> None:
        group = self.offences
        if words.says(kind, words.DEATH) and not words.says(kind, "caus|threat"):
            group = self.competing
        elif words.says(kind, f"{words.VIOLATION}|{words.NO_OFFENCE}"):
            group = self.others
        if kind not in group:
            group.append(kind)


def named_as_events(found: Found) -> bool:
    scores = words.says(found.name, f"{words.ASSESSED}|{words.KNOWN_SCALE}")
    return found.named(_OUTCOME) and not scores


def holds_events(found: Found) -> bool:
    typed = max(found.holds(words.OFFENCE_TYPE), found.holds(words.VIOLATION)) > 0.15
    headed = words.any_says((f.name for f in found.others), words.REOFFENDING)
    return named_as_events(found) or typed or headed


def event_table(found: Found, types: Types) -> Table:
    """The source for a file of events. Its types are added to `types`."""
    table = Table(found, _dates(found))
    table.leave_out(f"{words.VOID}|{words.HISTORIC}")
    if len(table.roles["date"]) > 1:
        table.checks["date"] = "the first of these that has a value dates the event"
    elif len(found.times) > 1:
        table.checks["date"] = "is this the day of the offence, or the nearest to it?"
    single, column = _single_type(found), _type_column(found)
    if column and not single:
        table.roles["type"] = [column]
        private = column.says(words.PRIVATE) and not column.says(f"{words.TYPE}|^offen[cs]e name")
        for kind in [] if private else column.kinds:
            types.add(kind)
        if private or not column.kinds:
            types.unlisted = True
            table.checks["type"] = "too many to list: group them with types, or list them below"
    else:
        table.set("event_type", single or "offence", "is every row one of these?")
        types.add(single or "offence")
    verdicts = [] if single else [*questions(found, words.DISPOSITION, [(USED, words.VERDICT)])]
    if verdict := max(verdicts, key=lambda q: q.share(USED), default=None):
        table.offer("disposition", verdict.column)
        table.hint("keep", verdict.read_as(UNKNOWN, USED))
    return table


def ending_table(orders: Table, types: Types) -> Table | None:
    """The orders that ended in a death or a revocation, after which nobody can reoffend.

    One that was revoked for a new offence is the outcome, unless a file lists the offences.
    """
    listed = bool(types.offences or types.unlisted)
    offence = "left to the records of offences" if listed else "counted as reoffending"
    meanings = [(offence, words.NEW_OFFENCE), (_COMPETING, f"{words.DEATH}|{words.REVOCATION}")]
    asked = [q for q in questions(orders.found, words.ENDING, meanings) if not q.is_flag]
    question = max(asked, key=lambda q: len(q.values(_COMPETING, offence)), default=None)
    if not question or not orders.roles.get("end") or not (listed or question.values(offence)):
        return None
    question = question.read_as(UNKNOWN, "only the end of follow-up")
    offences = [] if listed else question.values(offence)
    if not (kept := [*question.values(_COMPETING), *offences]):
        orders.settings.append(f"{CHECK} is any a death or a revocation? {question}")
        return None
    table = Table(orders.found, {"date": orders.roles["end"], "type": [question.column]})
    table.set(f"keep.{words.quoted(question.column.name)}", kept, str(question))
    types.offences += offences
    known = [*types.offences, *types.competing]
    types.competing += [v for v in map(str.lower, question.values(_COMPETING)) if v not in known]
    return table


def death_table(found: Found, types: Types) -> Table | None:
    if not (date := first([f for f in found.times if f.filled.any()], words.DEATH)):
        return None
    table = Table(found, {"date": [date]})
    table.set("event_type", "death")
    types.add("death")
    return table


def _dates(found: Found) -> dict[str, list[Field]]:
    """The time nearest the offence, a later one for where it is blank, and when it was recorded."""
    times = [f for f in found.times if not f.says(words.CLERICAL)] or found.times
    times = sorted(times, key=lambda a: -sum(in_order(a, b) for b in times))
    date = first(times, "^date$", words.OFFENCE, words.VIOLATION, words.CHARGE) or times[0]
    later = [f for f in times if f is not date and in_order(date, f) and f.share_dated > 0.5]
    known = first(later, words.CHARGE, words.CONVICTION, "")
    roles = {"date": [date]}
    if known and (np.isnan(date.days) & np.isfinite(known.days)).any():
        roles["date"].append(known)
    entered = first([f for f in found.times if f is not date and in_order(date, f)], words.ENTERED)
    if recorded := entered or known:
        roles["recorded"] = [recorded]
    return roles


def _single_type(found: Found) -> str | None:
    """The type of every row, in a file of violations or of deaths."""
    offences = found.holds(words.OFFENCE_TYPE) > 0.15
    if words.says(found.name, words.REOFFENDING) and (offences or not found.named(words.VIOLATION)):
        return None
    if found.named(words.DEATH) and not found.named(words.REOFFENDING):
        return "death"
    if found.named(words.VIOLATION):
        # A breach that is a new offence is listed as such only if a column says which is which.
        return None if found.holds(words.NEW_OFFENCE) else "violation"
    unnamed = not found.named(words.REOFFENDING) and not offences
    return "violation" if unnamed and found.holds(words.VIOLATION) > 0.15 else None


def _type_column(found: Found) -> Field | None:
    def points(column: Field) -> float:
        kinds = column.kinds
        known = sum(words.says(k, f"{words.OFFENCE_TYPE}|{_OUTCOME}") for k in kinds)
        verdicts = column.says(words.DISPOSITION) or words.any_says(kinds, words.VERDICT)
        if verdicts or column.says(words.RATER):
            return 0
        headed = 4 * column.says("^type$") + 2 * column.says(words.TYPE) + column.says(_OUTCOME)
        evidence = headed + 4 * known / max(len(kinds), 1)
        return evidence and evidence + 2 * bool(kinds)

    best = max(found.others, key=points, default=None)
    return best if best and points(best) else None


def outcome_columns(found: Found) -> dict[str, tuple[Field, Field | None]]:
    """Event types held as a date in the people table, each with its flag if it has one."""
    about = [f for f in found.fields if f.says(_OUTCOME)]
    stems = {f: re.sub(r"date|dt$|flag|yn$", "", header_key(f.name)) for f in about}
    dated = [f for f in about if f in found.times and not f.says("index|prior|previous|original")]
    flags = [f for f in about if f not in found.times and len(f.column.values) <= 3]
    lone = flags[0] if len(dated) == len(flags) == 1 else None
    return {
        words.key(stems[date]): (date, next((f for f in flags if stems[f] == stems[date]), lone))
        for date in dated
    }
