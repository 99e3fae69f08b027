"""From exact tables to those that may be shared."""

import pandas as pd

from reassess.engine.tables import ExactTables, Tables, arranged, stacked
from reassess.risk.norms.cutoffs import by_base_rate, net_benefit
from reassess_reports.disclosure.conclusions import shared_conclusions
from reassess_reports.disclosure.protected import ProtectedTables, mark_protected
from reassess_reports.disclosure.rule import listed, protect
from reassess_schema.outputs.conclusions import CONCLUSIONS
from reassess_schema.outputs.registry import declared_tables, spec_of
from reassess_schema.outputs.risk.norms import CUTOFFS, CUTOFFS_BY_BASE_RATE, NET_BENEFIT
from reassess_schema.study import Study

_WORKED_OUT_AGAIN = (CONCLUSIONS, CUTOFFS_BY_BASE_RATE, NET_BENEFIT)
"""These follow from other tables. Made from the shared ones, they can add nothing to them."""


def share(study: Study, tables: Tables) -> ProtectedTables:
    """The aggregate tables, fit to share. An undeclared table or column raises."""
    exact = tables if isinstance(tables, ExactTables) else ExactTables(tables)
    shown = {
        name: protect(spec, exact[name][rows].reset_index(drop=True))
        for name, spec in declared_tables().items()
        if name in exact and not spec.restricted and spec not in _WORKED_OUT_AGAIN
        if (rows := listed(spec, exact, study.analysis.shareable)).any()
    }
    if CUTOFFS.name in shown:
        shown |= _from_cutoffs(shown[CUTOFFS.name])
    if CONCLUSIONS.name in exact:
        shown[CONCLUSIONS.name] = shared_conclusions(study, exact, mark_protected(shown))
    return mark_protected(shown)


def _from_cutoffs(cutoffs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tables = stacked(
        {
            spec.name: table.assign(scale=scale, outcome=outcome)
            for spec, table in (
                (CUTOFFS_BY_BASE_RATE, by_base_rate(own)),
                (NET_BENEFIT, net_benefit(own, own["base_rate"].max())),
            )
        }
        for (scale, outcome), own in cutoffs.dropna().groupby(["scale", "outcome"], sort=False)
    )
    return {name: protect(spec_of(name), arranged(name, table)) for name, table in tables.items()}


def disclosure_note(exact: bool) -> str:
    """What every report tells its reader about its figures."""
    if exact:
        return (
            "These figures are exact, and small ones can point to a person. Keep this report "
            "among staff, and share the one in the folder above."
        )
    return (
        "This copy is for sharing. Counts are rounded to the nearest five, so they may not add up. "
        "Those that round to ten or fewer are hidden, as are figures that rest on them. Very small "
        "groups, and groups that the study does not mark as shareable, are left out."
    )
