"""`reassess init` finds the same study whatever the files and columns are called."""

import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

from support import case, command

NINE = "acute charges clients custody orders programmes stable static99r violations".split()  # noqa: SIM905
ABBREVIATED = {
    "CLIENT_ID": "cid", "DOB": "bth", "DATE_OF_DEATH": "dod", "ORDER_START": "eff_dt",
    "ORDER_END": "exp_dt", "ORDER_NO": "ord_no", "ASSESS_DATE": "dt", "ASSESSOR": "assr",
    "OFFENCE_DATE": "off_dt", "CHARGE_DATE": "chg_dt", "OFFENCE_CATEGORY": "grp",
    "OFFENCE_CODE": "cd", "DISPOSITION": "dsp", "VIOLATION_DATE": "dt", "ADMIT_DATE": "date_in",
    "RELEASE_DATE": "date_out", "PROG_START": "d1", "PROG_END": "d2", "STABLE_TOTAL": "tot",
    "ACUTE_TOTAL": "tot", "STATIC99R_TOTAL": "tot", "ACUTE_SEXVIOL": "sv",
}  # fmt: skip


def init(folder):
    done = command("init", *sorted(folder.glob("*.csv")), "--out", folder / "study.toml")
    assert done.code == 0, done.err
    text = (folder / "study.toml").read_text(encoding="utf-8")
    return tomllib.loads(text), text


def check(folder):
    return command("check", folder / "study.toml")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "anonymous"),
    [
        (str, False),
        (lambda name: name.lower().replace("_", ""), True),
        (lambda name: name.title().replace("_", " "), True),
        (lambda name: ABBREVIATED.get(name, name.lower()), True),
    ],
    ids=["as exported", "run together", "in words", "abbreviated"],
)
def test_the_nine_files_of_an_agency(header, anonymous, tmp_path):
    rng = np.random.default_rng(0)
    numbers = rng.permutation(9)
    path = {
        n: f"export{i}.csv" if anonymous else f"{n}.csv" for n, i in zip(NINE, numbers, strict=True)
    }
    for name in NINE:
        frame = pd.read_csv(case("agency") / f"{name}.csv", dtype=str, keep_default_na=False)
        order = rng.permutation(frame.columns) if anonymous else frame.columns
        frame[order].rename(columns=header).to_csv(tmp_path / path[name], index=False)
    study, text = init(tmp_path)
    data = study["data"]

    def assert_reads(source, name, **columns):
        named = {
            r: [*map(header, c)] if isinstance(c, list) else header(c) for r, c in columns.items()
        }
        assert source["path"] == path[name]
        assert (named | {"person_id": header("CLIENT_ID")}).items() <= source["columns"].items()

    assert_reads(data["people"], "clients", birth_date="DOB")
    assert_reads(
        data["supervision"], "orders", start="ORDER_START", end="ORDER_END", office="OFFICE"
    )
    assert_reads(data["custody"], "custody", start="ADMIT_DATE", end="RELEASE_DATE")
    assert_reads(*data["periods"].values(), "programmes", start="PROG_START", end="PROG_END")
    *listed, endings = data["events"]
    assert endings["keep"] == {header("END_REASON"): ["Deceased", "Revoked"]}
    events = {source.get("event_type"): source for source in listed}
    dates = ["OFFENCE_DATE", "CHARGE_DATE"]
    assert_reads(events[None], "charges", date=dates, recorded=dates[1], type="OFFENCE_CATEGORY")
    assert_reads(events["violation"], "violations", date="VIOLATION_DATE")
    assert_reads(events["death"], "clients", date="DATE_OF_DEATH")
    held = {source["path"]: source["scales"] for source in data["assessments"]}
    (stable,), (acute,), (static,) = (held[path[n]] for n in ("stable", "acute", "static99r"))
    scales = study["scales"]
    assert [len(scales[n].get("items", [])) for n in (stable, acute, static)] == [13, 7, 0]
    assert scales[stable]["optional_items"] == [header("EMO_ID_CHILD")]
    assert [name for name in scales if scales[name].get("static")] == [static]
    assert study["outcomes"] == {"any": ["other", "sexual", "violent"]}
    competing = ["death", "deceased", "revoked"]
    assert study["analysis"] == {"competing": competing, "covariates": [static, "age"]}
    assert data["extract_date"] == "latest"
    assert text.count("# CHECK:") <= 15 and "C100" not in text
    done = check(tmp_path)
    assert done.code == 0, done.err


def exported(name, folder):
    for file in case(f"as-exported/{name}").glob("*.csv"):
        shutil.copy(file, folder)
    study, _ = init(folder)
    assert check(folder).code == 0
    return study


def test_a_reason_is_not_an_end_and_a_counter_is_not_a_scale(tmp_path):
    study = exported("init-picks-by-header", tmp_path)
    assert study["data"]["people"]["columns"]["end"] == "termination_date"
    assert [scale["column"] for scale in study["scales"].values()] == ["LSIRScore"]


def test_the_column_that_names_the_instrument_is_found_by_what_it_does(tmp_path):
    study = exported("several-scales-one-column", tmp_path)
    assert study["data"]["assessments"]["columns"]["instrument"] == "DisplayText"
    assert sorted(study["scales"]) == ["absconding", "reoffending", "violence"]


SIZE = 120
RNG = np.random.default_rng(1)
IDS = [f"P{i}" for i in range(SIZE)]
ITEMS = pd.DataFrame(RNG.integers(0, 3, (2 * SIZE, 19)), columns=[*"abcdefghijklmnopqrs"])
STABLE, ACUTE, PROTECTIVE = (ITEMS.iloc[:, a:b].sum(axis=1) for a, b in [(0, 6), (6, 13), (13, 19)])


def drafted(folder, scores, **files):
    """The study for people who are assessed twice, and any other files."""
    dated = {"who": IDS * 2, "date": np.repeat(["2020-02-01", "2020-08-01"], SIZE)}
    people = {"who": IDS, "start": "2020-01-01", "end": "2021-01-01"}
    for name, columns in ({"a": people, "b": dated | scores} | files).items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    return init(folder)


@pytest.mark.parametrize(("setting", "shift"), [("subtracted_items", 0), ("reversed_items", 12)])
def test_items_that_run_the_other_way_are_found_from_the_total(setting, shift, tmp_path):
    parts = {"Stable": STABLE, "Acute": ACUTE, "Protective": PROTECTIVE}
    total = {"DRAOR": STABLE + ACUTE - PROTECTIVE + shift}
    study, _ = drafted(tmp_path, dict(ITEMS) | parts | total)
    (scale,) = study["scales"].values()
    assert (scale["items"], scale[setting]) == ([*ITEMS], [*"nopqrs"])
    assert scale.get("preset") == (None if shift else "DRAOR")
    assert check(tmp_path).code == 0


def test_a_part_of_draor_does_not_get_another_instruments_preset(tmp_path):
    study, _ = drafted(tmp_path, {"Stable": STABLE, "Acute": ACUTE, "Protective": PROTECTIVE})
    scales = study["scales"].values()
    assert [scale["higher_is_riskier"] for scale in scales] == [True, True, False]
    assert not any("preset" in scale for scale in scales)


@pytest.mark.parametrize("more", [{}, {"d2": "2020-05-01"}], ids=["dates", "spells"])
def test_a_file_that_cannot_be_placed_stops_the_draft_until_it_is(more, tmp_path):
    _, text = drafted(tmp_path, {"score": STABLE}, c={"who": IDS[:20], "d1": "2020-03-01"} | more)
    assert '# path = "c.csv"  # CHECK:' in text and check(tmp_path).code == 2


def test_an_extract_date_column_is_followed(tmp_path):
    people = {"who": IDS, "start": "2020-01-01", "end": "", "Run Date": "2021-01-01"}
    study, _ = drafted(tmp_path, {"score": STABLE}, a=people)
    assert study["data"]["people"]["columns"]["extract_date"] == "Run Date"
    assert "extract_date" not in study["data"] and check(tmp_path).code == 0


def test_two_raters_of_one_assessment_are_not_two_instruments(tmp_path):
    scores = {
        "date": "2020-02-01",
        "x": [f"Smith {i % 7}" for i in range(2 * SIZE)],
        "score": ACUTE,
    }
    study, text = drafted(tmp_path, scores)
    assert [*study["scales"]] == ["score"] and "smith" not in text.lower()


def test_a_file_without_headers_puts_nobody_in_the_study_file(tmp_path):
    (tmp_path / "a.csv").write_text("Ann Lee,1980-02-03,5\nBo Chan,1975-06-07,8\n")
    done = command("init", tmp_path / "a.csv", "--out", tmp_path / "study.toml")
    assert done.code == 2 and "Lee" not in done.err and not (tmp_path / "study.toml").exists()


def test_months_are_not_drafted_as_days(tmp_path):
    (tmp_path / "a.csv").write_text("id,start_month,end_month,date,score\n1,0,24,1,5\n2,0,24,1,7\n")
    study, _ = init(tmp_path)
    assert "time" not in study["data"] and check(tmp_path).code == 2


def test_a_mistyped_score_does_not_widen_the_range(tmp_path):
    study, _ = drafted(tmp_path, {"score": [250, *STABLE[1:]]})
    assert study["scales"]["score"]["max"] == STABLE[1:].max()


def test_reoffences_beside_the_person_are_kept_beside_a_file_of_violations(tmp_path):
    arrests = ["2020-09-01"] * 30 + [""] * (SIZE - 30)
    people = {"who": IDS, "start": "2020-01-01", "end": "2021-01-01", "arrest_date": arrests}
    breaches = {"who": IDS[:9], "date": "2020-03-01"}
    study, _ = drafted(tmp_path, {"score": STABLE}, a=people, breaches=breaches)
    assert study["outcomes"] == {"any": ["arrest"]} and check(tmp_path).code == 0


def test_a_charge_is_recorded_when_it_is_entered(tmp_path):
    charges = {"who": IDS[:9], "Entered On": "2020-06-01", "Charged": "2020-04-01"}
    charges["Offence Date"] = ["2020-03-01", "", ""] * 3
    study, _ = drafted(tmp_path, {"score": STABLE}, c=charges)
    source = study["data"]["events"]
    assert source["columns"]["date"] == ["Offence Date", "Charged"]
    assert (source["columns"]["recorded"], source["event_type"]) == ("Entered On", "offence")


def test_an_order_that_ends_in_year_70_is_open(tmp_path):
    assert exported("two-digit-year-life", tmp_path)["data"]["extract_date"] == "latest"
