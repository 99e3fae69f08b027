"""Upgrades the folders of runs, scorings and validations. The files themselves never change.

Dropping a table or a column needs nothing here: what is no longer declared is not read, and a
column that is newer than the folder is blank. Renaming or merging needs a line in `UPGRADES`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from reassess_schema.run_kinds import RunKind

if TYPE_CHECKING:
    from pandas import DataFrame

RUN_FORMAT = 3
_HASHES = ("inputs", "model")


class Upgrade(NamedTuple):
    """Makes `table` from the `sources` of a folder that is older than the format `since`.

    `convert` is given those sources that the folder has, in order. It serves the exact table and
    the shared one, which lacks the exact-only columns.
    """

    since: int
    table: str
    sources: tuple[str, ...]
    convert: Callable[..., DataFrame] = lambda table: table


def _first_scale(table: DataFrame) -> DataFrame:
    """In format 1 each scale had a forecast of its own."""
    return table[table["scale"] == table.groupby("outcome")["scale"].transform("first")]


def _one_risk_each(caseload: DataFrame) -> DataFrame:
    """In format 1 each scale gave a risk of its own. The first that has one is kept."""
    stated_first = caseload.sort_values("risk", key=lambda risk: risk.isna(), kind="stable")
    return stated_first.drop_duplicates(["person_id", "outcome"]).sort_index()


def _with_verdicts(summary: DataFrame, verdicts: DataFrame | None = None) -> DataFrame:
    """Format 2 counted verdicts in `real_change`, which had a third row for either direction."""
    if verdicts is None:
        return summary
    names = {"direction": "category", "episodes": "reassessed", "people": "reassessed_people"}
    verdicts = verdicts.rename(columns=names | {"hidden": "verdicts_hidden"})
    is_either = verdicts["category"] == "either"
    either = verdicts[is_either].set_index("scale").filter(like="really_changed")
    either.columns = either.columns.str.replace("really_changed", "either_way")
    merged = summary.merge(
        verdicts[~is_either].join(either, "scale"), "outer", ["scale", "category"]
    )
    if "hidden" in merged:
        merged["hidden"] = merged.filter(like="hidden").eq(True).any(axis=1)
    return merged


UPGRADES = (
    Upgrade(2, "forecast", ("forecast",), _first_scale),
    Upgrade(2, "back_tests", ("back_tests",), _first_scale),
    Upgrade(2, "caseload", ("caseload",), _one_risk_each),
    Upgrade(3, "records", ("period",)),
    Upgrade(3, "change_summary", ("change_summary", "real_change"), _with_verdicts),
)
"""In the order in which they were made."""

_RELEASED = """
    accuracy accuracy_differences accuracy_later accuracy_summary advice analysed assessments
    back_tests bootstrap calibration calibration_by_level caseload change change_by_look
    change_by_method change_by_reliability change_effects change_summary coefficients
    conclusions copying cumulative_reoffending current_change current_scores cutoffs
    cutoffs_by_base_rate drift episodes error_by_score example fading faults first_against_last
    first_score_auc forecast groups growth hazard_by_period incidence item_agreement item_change
    item_models item_values items lag ledger left_out level_changes level_moves levels
    linear_range linearity measurement model_steps model_terms models monitoring
    monitoring_case_mix monitoring_groups monitoring_periods net_benefit newly_deteriorated
    norms notes office_harshness offices overdue period programme_change proportional
    published_bands published_norms rater_summary raters real_change reassessment_intervals
    recording_delay rhythm risk_accuracy risk_calibration risk_groups risk_levels risk_summary
    risk_terms rule_losses sample score_curve score_meaning scored_caseload scores set_aside
    time_free timeline trajectories unscored verdicts
"""
RELEASED_TABLES = frozenset(_RELEASED.split())
"""Every table that an earlier format may hold. Its file is still offered to users."""


def upgraded_table(
    name: str,
    version: int,
    stored: Callable[[str], DataFrame | None],
    upgrades: tuple[Upgrade, ...] = UPGRADES,
) -> DataFrame | None:
    """A table of a folder of that format, whose files `stored` reads. None if it was not made."""
    for at, upgrade in reversed(list(enumerate(upgrades))):
        if upgrade.table == name and version < upgrade.since:
            sources = (upgraded_table(s, version, stored, upgrades[:at]) for s in upgrade.sources)
            tables = [table for table in sources if table is not None]
            return upgrade.convert(*tables) if tables else None
    return stored(name)


def upgraded_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had only runs. Before format 3, all but scorings had shareable files."""
    kind = manifest.get("kind", RunKind.RUN)
    return {"kind": kind, "shared": kind != RunKind.SCORE} | manifest


def upgraded_input(restricted: dict[str, Any], manifest: dict[str, Any]) -> dict[str, Any]:
    """Before format 3, the hashes of the inputs and the model were in the manifest."""
    return {key: manifest[key] for key in _HASHES if key in manifest} | restricted


def holds_hashes(manifest: dict[str, Any]) -> bool:
    """Such a manifest is not fit to share."""
    return any(key in manifest for key in _HASHES)
