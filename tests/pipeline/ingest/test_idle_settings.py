"""A setting that can take no effect stops the run or is warned of, and the file still opens."""

import re

import pytest

import reassess
from exports import agency
from reassess.ingest.idle_settings import refuse_idle_settings
from reassess.ingest.load import load
from reassess.simulate import simulate_export
from reassess_schema.errors import InputError
from reassess_schema.study import load_study
from support import command

TWO = {"outcomes.sexual": ["sexual"], "analysis.outcomes": ["any"]}
CUTS = {"analysis.levels.cut_points": [0.1, 0.2, 0.3, 0.4]}
STATIC = {"scales.again": {"column": "total", "min": 0, "max": 26, "static": True}}
IDLE = [
    (TWO, "analysis.outcome_levels", {"sexual": {"lowest": 0.01}}),
    (TWO | {"models.m.terms": ["stable"]}, "models.m.outcomes", ["any", "sexual"]),
    ({"analysis.outcome_levels.any": {}}, "analysis.levels", {"lowest": 0.01}),
    (CUTS, "analysis.levels.odds_ratio", 2),
    (CUTS, "analysis.levels.split_iv", True),
    ({"scales.stable.overdue_days": 90}, "analysis.overdue_days", 200),
    ({"scales.stable.retired": "2023-01-01"}, "scales.stable.overdue_days", 200),
    (STATIC, "scales.again.sem", 1),
    ({}, "scales.stable.sem", 1),
    ({}, "scales.stable.item_max", 2),
    ({}, "scales.stable.missing_items", "zero"),
    ({}, "analysis.shareable", ["regoin"]),
    ({"analysis.covariates": ["region"]}, "analysis.categorical", ["reg"]),
    ({"data.people.columns": {"officer": "region"}}, "analysis.risk_terms", ["stable", "officer"]),
    ({}, "data.events.drop", {"type": ["general", "voilent"]}),
    ({}, "data.assessments.columns", {"officer": "rater"}),
    ({}, "data.events.sheet", "Charges"),
    ({}, "data.events.encoding", "windows-1250"),
    ({}, "data.encoding", "windows-1250"),
    ({}, "data.events.types", {"general": ["gen*", "CC271"]}),
    ({}, "schedule.model", "model.json"),
]
ONLY_WARNED = {
    *("scales.stable.overdue_days", "scales.stable.sem", "scales.stable.missing_items"),
    *("analysis.shareable", "analysis.categorical", "analysis.risk_terms"),
    *("data.events.drop", "data.events.types", "schedule.model"),
}


def changed(export, settings):
    for path, value in settings.items():
        *headings, key = path.split(".")
        section = export.settings
        for heading in headings:
            section = section.setdefault(heading, {})
        section[key] = dict(value) if isinstance(value, dict) else value
    return export


def warnings(export):
    return load(export.study, export.frames).idle_settings


@pytest.mark.parametrize(("given", "setting", "value"), IDLE)
def test_an_idle_setting_is_named_once_and_refused_if_the_file_shows_it(
    tmp_path, given, setting, value
):
    export = changed(agency(tmp_path), given)
    assert warnings(export) == ()
    (warning,) = warnings(changed(export, {setting: value}))
    if setting in ONLY_WARNED:
        refuse_idle_settings(export.study)
    else:
        with pytest.raises(InputError, match=re.escape(warning)):
            refuse_idle_settings(export.study)


def test_only_the_codes_that_match_no_row_are_named(tmp_path):
    types = {"data.events.types": {"general": ["GEN*", "CC271", "CC15*"]}}
    assert warnings(changed(agency(tmp_path), types))[0].startswith("Listing CC271, CC15* in")


def test_settings_for_tables_that_the_study_lacks_are_warned_of(tmp_path):
    export = changed(agency(tmp_path), {"analysis": {"folds": 3}, "data.remand_days": 10})
    del export.frames["events"], export.frames["custody"], export.settings["outcomes"]
    notes = reassess.analyse(export.study, only="models", **export.frames).tables["notes"]
    assert notes.query("topic == 'settings'")["note"].str.split().str[2].tolist() == [
        "folds",
        "remand_days",
    ]
    with pytest.raises(InputError, match=r"models.m\] has no effect"):
        refuse_idle_settings(changed(export, {"models.m.terms": ["stable"]}).study)


def test_norms_that_would_not_be_checked_stop_check_and_run_unless_the_run_chose_so(tmp_path):
    path = simulate_export(300).save(tmp_path)
    assert load(load_study(path)).idle_settings == ()
    assert load(load_study(path).with_analysis(outcomes=["any"])).idle_settings == ()
    path.write_text(path.read_text().replace("[analysis]", '[analysis]\noutcomes = ["any"]'))
    assert load_study(path).modelled == ["any"]
    for arguments in (["check"], ["run", "--no-prefect"]):
        done = command(*arguments, str(path))
        assert done.code == 2 and "invented_static_norms.csv) has no effect" in done.err


def test_check_and_run_both_give_the_warning(tmp_path):
    path = simulate_export(100).save(tmp_path)
    path.write_text(path.read_text().replace('shareable = ["Gender"', 'shareable = ["Sex"'))
    for arguments in (["check"], ["run", "--no-prefect", "--only", "models"]):
        done = command(arguments[0], str(path), *arguments[1:])
        assert done.code == 0 and "'Sex' in shareable has no effect" in done.out
