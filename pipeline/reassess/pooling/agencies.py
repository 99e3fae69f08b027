"""Reads the shareable part of each run, and refuses runs that cannot be pooled."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path, PureWindowsPath

import pandas as pd

from reassess.engine.evidence import Evidence
from reassess.engine.tables import arranged
from reassess_schema.errors import InputError
from reassess_schema.migrations import run_folders
from reassess_schema.outputs.registry import spec_of
from reassess_schema.run_kinds import RunKind
from reassess_schema.study import Study, parse_study
from reassess_schema.study.settings import header_key, label_key

_TABLES = (
    "scores", "analysed", "models", "change_effects", "first_score_auc", "published_norms",
    "measurement",
)  # fmt: skip


@dataclass(frozen=True)
class Agency:
    """One run's shared tables and settings. It may be of a region."""

    name: str
    folder: Path
    evidence: Evidence
    old: bool = False
    """Whether it is from before shared figures kept the digits for pooling."""

    @property
    def study(self) -> Study:
        return self.evidence.study

    def about(self, scale: str, outcome: str = "") -> Evidence:
        return replace(self.evidence, scale=scale, outcome=outcome)

    def retired(self, scale: str) -> bool:
        return self.about(scale).row("scores").has("retired")

    def __str__(self) -> str:
        return f"{self.folder} ({self.study.title!r})"


def read_agency(place: int, folder: Path) -> Agency:
    """From manifest.json and tables/ alone."""
    try:
        text = (folder / "manifest.json").read_text(encoding="utf-8")
        manifest = run_folders.upgraded_manifest(json.loads(text))
        version, settings = manifest["format_version"], manifest["settings"]
        if version > run_folders.RUN_FORMAT:
            raise InputError(f"{folder} was written by a newer reassess. Upgrade to read it.")
        if manifest["kind"] != RunKind.RUN or not manifest["shared"]:
            raise InputError(f"{folder} has no shareable run. Name one that `reassess run` shared.")
        # The manifest withholds parts of the sources, which pooling has no use for.
        data = {k: v for k, v in settings["data"].items() if k in ("time", "follow_up")}
        study = parse_study(settings | {"data": data}, folder, f"{folder}'s settings")
        stored = partial(_read_table, folder / "tables", study)
        found = {name: run_folders.upgraded_table(name, version, stored) for name in _TABLES}
        tables = {name: table for name, table in found.items() if table is not None}
        evidence = Evidence(tables, study, parts=tuple(manifest["parts"]))
        if "scores" not in tables:
            raise FileNotFoundError
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{folder} is not a run folder that can be read. It needs the manifest.json and "
            "tables/ that `reassess run` wrote, unchanged."
        ) from None
    subset = [str(value) for values in study.analysis.subset.values() for value in values]
    name = f"{place}. {', '.join([study.title, *subset])}"
    return Agency(name, folder, evidence, run_folders.holds_hashes(manifest))


def _read_table(folder: Path, study: Study, name: str) -> pd.DataFrame | None:
    if not (path := folder / f"{name}.csv").exists():
        return None
    try:
        return _as_written(path, study, name)
    except (ValueError, LookupError):
        raise InputError(
            f"{path} is not as `reassess run` wrote it. A spreadsheet may have saved it with "
            "another separator, headings or numbers. Use the run's own file."
        ) from None


def _as_written(path: Path, study: Study, name: str) -> pd.DataFrame:
    keys = dict.fromkeys(("scale", "outcome", "norms"), str)
    table = pd.read_csv(path, dtype=keys, keep_default_na=False, na_values=[""])
    # A name that a spreadsheet would run was written with an apostrophe before it.
    names = {*study.scales, *study.outcomes}
    labels = {f"'{own}": own for own in names if f"'{own}" not in names}
    # Every table has this column. Were it made blank, the agency would drop out of the pool.
    table["scale"] = table["scale"].replace(labels)
    if "outcome" in table:
        table["outcome"] = table["outcome"].replace(labels)
    if "norms" in table:
        table["norms"] = table["norms"].map(_file_name)
    return arranged(name, table[[c for c in table if c in spec_of(name)]], shared=True)


def _file_name(path: str) -> str:
    """Each agency keeps the published rates in a folder of its own, on any system."""
    return PureWindowsPath(path).name


def check_poolable(agencies: Sequence[Agency]) -> None:
    if len(agencies) < 2:
        raise InputError("Pooling takes two or more run folders.")
    problems = [
        f"{one} and {other} {problem}"
        for one, other in combinations(agencies, 2)
        for problem in (*_repeats(one, other), *_differences(one.study, other.study))
    ]
    for agency in agencies:
        own, others = agency.study, [other.study for other in agencies if other is not agency]
        for kind, names, theirs in (
            ("scale", own.dynamic_scales, {name for study in others for name in study.scales}),
            ("outcome", own.modelled, {name for study in others for name in study.modelled}),
        ):
            if names and theirs.isdisjoint(names):
                problems.append(
                    f"{agency} has no {kind} in common with another run: it has {names}. They are "
                    "matched by name, so rename it in the study file, or leave that run out."
                )
    if problems:
        raise InputError(*problems)


def _differences(one: Study, other: Study) -> Iterator[str]:
    remedy = "Run both with the same settings, or leave one out."
    for name in (name for name in one.scales if name in other.scales):
        first, second = (
            f"{scale.min:g} to {scale.max:g}, {'higher' if scale.direction > 0 else 'lower'} "
            "is riskier"
            for scale in (one.scales[name], other.scales[name])
        )
        presets = [study.scales[name].preset or "" for study in (one, other)]
        if all(presets) and len({*map(header_key, presets)}) > 1:
            first, second = presets
        if first != second:
            yield f"differ in the scale {name!r}: {first}, against {second}. {remedy}"
    if (days := one.analysis.horizon_days) != other.analysis.horizon_days:
        yield f"differ in horizon_days: {days} against {other.analysis.horizon_days}. {remedy}"
    ours, theirs = (
        {(own.scale, own.outcome, _file_name(own.path)): own.horizon_days for own in study.norms}
        for study in (one, other)
    )
    for key in (key for key in ours if theirs.get(key, ours[key]) != ours[key]):
        yield f"differ in the horizon of {key[2]!r}: {ours[key]} against {theirs[key]}. {remedy}"


def _repeats(one: Agency, other: Agency) -> Iterator[str]:
    """No id is shared, so the same people are known by their figures or by their subsets."""
    first, second = one.study.analysis, other.study.analysis
    if one.folder.resolve() == other.folder.resolve() or _signatures(one) & _signatures(other):
        yield "are the same run, or runs of the same people. Give only one."
    elif may_overlap(one, other) and (first.subset, first.as_of) != (second.subset, second.as_of):
        yield (
            "are overlapping parts of one study, so people would count twice. Give only one. If "
            "they are of different agencies, give each study its own title."
        )


def may_overlap(one: Agency, other: Agency) -> bool:
    """Whether they have one title, and no subset keeps their people apart."""
    ours, theirs = (
        {header_key(c): {label_key(str(v)) for v in values} for c, values in subset.items()}
        for subset in (one.study.analysis.subset, other.study.analysis.subset)
    )
    apart = any(ours[column].isdisjoint(theirs[column]) for column in ours.keys() & theirs.keys())
    return one.study.title == other.study.title and not apart


def _signatures(agency: Agency) -> set[tuple[object, ...]]:
    """Figures that follow from the records whatever the seed, the rules or the covariates."""
    found = set()
    for scale in agency.study.dynamic_scales:
        for outcome in agency.study.modelled or [""]:
            own = agency.about(scale, outcome)
            scores, sizes = own.row("scores"), own.row("analysed")
            figures = [scores[name] for name in ("people", "assessments", "mean", "sd")]
            figures += [sizes[name] for name in ("events", "years_at_risk", "median_days")]
            if scores.people:
                found.add((*figures, outcome or own.row("measurement", source="data")["sem"]))
    return found
