"""The study file, the presets and the pages made from them."""

import pandas as pd
import pandera.errors
import pytest

from exports import refusal
from reassess_schema.dictionary import PAGES
from reassess_schema.study import SECTIONS, load_study, parse_study
from reassess_schema.tables import SCHEMAS
from support import ROOT

RANGE = {"min": 0, "max": 26}


def study(**settings):
    return parse_study({"scales": {"s": RANGE}} | settings, ROOT)


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_pages_are_current(page):
    found = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert found == PAGES[page](), "run: python -m reassess_schema.dictionary docs"


def test_every_setting_is_described():
    assert all(
        f.description for section in SECTIONS.values() for f in section.model_fields.values()
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"analysis": {"lag_day": 1}}, "Did you mean lag_days?"),
        ({"data": {"lag_days": 1}}, "belongs under [analysis]"),
        ({"analysis": {"rules": ["newest"]}}, "'latest'"),
        ({"analysis": {"groups": ["Person ID"]}}, "cannot be the person's id"),
        ({"analysis": {"outcomes": ["any"]}}, "there is no outcome 'any'"),
        ({"data": {"extract_date": "2999-01-01"}}, "is in the future"),
        ({"data": {"extract_date": 20201231}}, "must be a date"),
        ({"data": {"people": {"url_env": "DB"}}}, "one of table or query"),
        (
            {"data": {"people": {"path": "a.csv", "wide": True}}},
            "only assessments can have the setting wide",
        ),
        ({"data": {"custody": {"kind": "other"}}}, "belongs under [data.periods.NAME]"),
        ({"data": {"periods": {"p": {"kind": "other", "columns": {"exit": "x"}}}}}, "Remove exit"),
        ({"data": {"custody": {"columns": {"exit": "x"}}}}, "names 'exit'"),
        ({"data": {"people": {"columns": {"disposition": "x"}}}}, "names 'disposition'"),
        ({"data": {"events": {"answers": "a.csv"}}}, "only assessments"),
        ({"data": {"assessments": {"answers": "a.csv", "wide": True}}}, "only one of"),
        ({"data": {"assessments": {"columns": {"final_level": "x"}}}}, "under [official]"),
        ({"data": {"merged_ids": {"columns": {"date": "x"}}}}, "retired, surviving"),
        ({"data": {"merged_ids": {"records_begin": "2020-01-01"}}}, "has no dates"),
        ({"data": {"events": {"records_begin": 5}}}, "records_begin must be a date"),
        ({"data": {"records_begin": "2021-01-01", "extract_date": "2020-01-01"}}, "be before"),
        ({"data": {"encoding": "no-such"}}, "name an encoding"),
        ({"official": {"levels": ["I", "i"]}}, "a level twice"),
        ({"scales": {"s": RANGE | {"retired": 5}}}, "retired must be a date"),
        ({"scales": {"s": RANGE | {"answer_values": {"HIGH": 27}}}}, "outside min to max"),
        ({"scales": {"s": {"min": 0}}}, "scales.s.max is missing"),
        ({"scales": {"s": {"min": 5, "max": 5}}}, "min must be below max"),
        ({"scales": {"s": RANGE | {"reliability": 90}}}, "less than 1"),
        ({"scales": {"s": RANGE | {"items": ["a"]}}}, "item_min and item_max"),
        ({"scales": {"s": RANGE | {"reversed_items": ["a"]}}}, "must also be listed in items"),
        ({"scales": {"s": {"preset": "OASys"}}}, "preset must be one of"),
        ({"scales": {"s": {"preset": "LSI-R", "items": ["a"]}}}, "54 items, but 1 are listed"),
        ({"scales": {"s": {"preset": "ACUTE-2007"}}}, "scales.s.min is missing"),
        ({"scales": {"s": {"preset": "DRAOR", "items": [*"abcdefghijklmnopqrs"]}}}, "6 protective"),
    ],
)
def test_a_bad_setting_is_explained(settings, message):
    assert message in str(refusal(study, **settings))


@pytest.mark.parametrize("key", ["url", "url_env"])
def test_a_password_in_the_wrong_place_is_not_repeated(key):
    source = {key: "postgresql://me:SECRET@db/agency", "table": "people"}
    assert "SECRET" not in str(refusal(study, data={"people": source}))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"preset": "stable 2007"}, (0, 26)),
        ({"preset": "LSI-R"}, (0, 54)),
        ({"preset": "Static-99R"}, (-3, 12)),
        ({"preset": "STABLE-2007", "max": 24}, (0, 24)),
    ],
)
def test_a_preset_gives_the_range_unless_the_study_does(given, expected):
    scale = study(scales={"s": given}).scales["s"]
    assert (scale.min, scale.max) == expected


def test_changing_the_analysis_keeps_everything_else():
    source = {"path": "a.csv", "missing_in": {"total": [99]}}
    before = study(data={"assessments": source, "extract_date": "2020-12-31"})
    after = before.with_analysis(lag_days=7)
    assert (after.data, after.scales, after.analysis.lag_days) == (before.data, before.scales, 7)
    assert after.locate("a.csv") == ROOT / "a.csv"


@pytest.mark.parametrize(
    ("content", "remedy"),
    [(b'logo = "C:\\Users\\a.png"', "write / in paths"), (b'title = "\xe9"', "as UTF-8")],
)
def test_an_unreadable_study_file_is_explained(content, remedy, tmp_path):
    (tmp_path / "study.toml").write_bytes(content)
    assert remedy in str(refusal(load_study, tmp_path / "study.toml"))


def test_a_study_file_from_notepad_is_read(tmp_path):
    (tmp_path / "study.toml").write_bytes(b"\xef\xbb\xbf[scales.s]\r\nmin = 0\r\nmax = 9\r\n")
    assert load_study(tmp_path / "study.toml").scales["s"].max == 9


@pytest.mark.parametrize("table", ["supervision", "custody", "periods"])
def test_the_table_definitions_refuse_dates_out_of_order(table):
    with pytest.raises(pandera.errors.SchemaError):
        SCHEMAS[table].validate(pd.DataFrame({"person_id": ["a"], "start": [2], "end": [1]}))
