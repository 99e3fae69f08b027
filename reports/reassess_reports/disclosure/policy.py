"""From exact tables to those that may be shared."""

from reassess.engine.tables import ExactTables, Tables
from reassess_reports.disclosure.conclusions import open_conclusions
from reassess_reports.disclosure.protected import ProtectedTables, mark_protected
from reassess_reports.disclosure.rule import apply_rule
from reassess_schema.outputs.conclusions import CONCLUSIONS
from reassess_schema.outputs.registry import declared_tables
from reassess_schema.study import Study


def share(study: Study, tables: Tables) -> ProtectedTables:
    """The aggregate tables, fit to share. An undeclared table or column raises."""
    exact = tables if isinstance(tables, ExactTables) else ExactTables(tables)
    shareable = study.analysis.shareable
    shared = {
        name: apply_rule(spec, exact, shareable)
        for name, spec in declared_tables().items()
        if name in exact and not spec.restricted and spec is not CONCLUSIONS
    }
    shown = {name: each.table for name, each in shared.items() if len(each.table)}
    if CONCLUSIONS.name in exact:
        drawn = {**exact, CONCLUSIONS.name: open_conclusions(study, exact, shared)}
        shown[CONCLUSIONS.name] = apply_rule(CONCLUSIONS, drawn, shareable).table
    return mark_protected({name: table.reset_index(drop=True) for name, table in shown.items()})


def disclosure_note(exact: bool) -> str:
    """What every report tells its reader about its figures."""
    if exact:
        return (
            "These figures are exact, and small ones can point to a person. Keep this report "
            "among staff, and share only what is outside restricted/."
        )
    return (
        "This copy is for sharing. Counts are rounded to the nearest five, so they may not add up. "
        "Those that round to ten or fewer are hidden, as are figures and answers that rest on "
        "them. Very small groups, and groups that the study does not mark as shareable, are left "
        "out. Answers come from the exact figures."
    )
