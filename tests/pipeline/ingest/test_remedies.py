"""A remedy is cut out of its message and pasted into the study file, which must then pass."""

import re
import tomllib
from types import SimpleNamespace

import pytest

from exports import YEAR, refusal, small
from reassess.ingest.load import load
from reassess_flows.web import checking
from reassess_schema.study import load_study
from support import command

FILES = {
    "p": f"person_id,start,end,sex|1,{YEAR},F|2,{YEAR},M",
    "a": "person_id,date,total|1,2020-02-01,5|2,2020-02-01,6",
    "e": "person_id,date,type|1,2020-03-01,theft",
    "j": "person_id,start,end|1,2020-03-01,2020-04-01",
}
STUDY = """[data]
[data.people]
path = "p.csv"
[data.assessments]
path = "a.csv"
[[data.events]] # number 1
path = "e.csv"
[[data.events]] # number 2
path = "./e.csv"
[data.periods."day job"]
path = "j.csv"
[scales.total]
min = 0
max = 9
[outcomes]
any = ["theft"]
"""
HEADING = r"\[\[data\.events\]\] number \d|\[data[^\]]*\]"
SETTING = r"""\b\w+ = (?:\{.*?\}|"[^"]*")"""


def write(folder, study=STUDY, **files):
    for name, text in (FILES | files).items():
        (folder / f"{name}.csv").write_text(text.replace("|", "\n") + "\n")
    (folder / "study.toml").write_text(study)
    return folder / "study.toml"


def without(path):
    return {"study": STUDY.replace(f'path = "{path}"\n', "")}


@pytest.mark.parametrize(
    ("broken", "value"),
    [
        *((without(path), path) for path in ("p.csv", "a.csv", "./e.csv", "j.csv")),
        ({"j": FILES["j"].replace("start", "Began")}, "Began"),
        ({"p": FILES["p"].replace("end", "Until")}, "Until"),
        ({"a": FILES["a"].replace("date", "On")}, "On"),
        ({"a": FILES["a"] + "|9,2020-02-01,5"}, ""),
        ({"a": FILES["a"] + "|01,2020-03-01,5"}, ""),
        ({"a": FILES["a"].replace("2020-02-01", "01/02/2020")}, ""),
        ({"a": FILES["a"] + '|1,2020-03-01,"1,000"'}, ""),
        ({"a": FILES["a"] + "|1,2020-03-01,refused"}, "refused"),
        ({"a": FILES["a"] + "|1,2020-03-01,99"}, "99"),
    ],
)
def test_a_remedy_works_as_it_is_written(broken, value, tmp_path):
    path = write(tmp_path, **broken)
    said = refusal(load, load_study(path)).problems[-1].message
    setting = re.sub("FILE.csv|Your Header|VALUE", value, re.findall(SETTING, said)[0])
    if "1,234" in said:  # the message offers both marks
        setting = setting.replace(".", ",")
    place = [*re.findall(HEADING, said), "[data.assessments]"]
    heading = next(h for h in place if h != "[data.merged_ids]").replace(" number", " # number")
    path.write_text(path.read_text().replace(f"{heading}\n", f"{heading}\n{setting}\n"))
    assert tomllib.loads(setting) and not load(load_study(path)).faults


def test_a_blank_id_is_not_offered_a_setting_that_would_not_help(tmp_path):
    (fault,) = small(tmp_path, assessments="person_id,date,total|,2020-02-01,5").faults
    assert "no person id" in fault and "unknown_people" not in fault


def test_a_column_is_never_suggested_in_place_of_itself(tmp_path):
    people = f"person_id,start,end,FINAL_LEVEL|1,{YEAR},2|2,{YEAR},3"
    error = refusal(
        small, tmp_path, people=people, analysis={"covariates": ["latest(FINAL_LEVEL)"]}
    )
    assert "Write it by itself" in str(error) and "Did you mean" not in str(error)
    assert not small(tmp_path, people=people, analysis={"covariates": ["FINAL_LEVEL"]}).faults


def test_a_column_in_any_term_can_be_listed_as_categorical(tmp_path):
    people = "person_id,start,end,n" + "".join(
        f"|{i},{YEAR},{n}" for i, n in enumerate([1, 2, "7+"])
    )
    analysis = {"risk_terms": ["n"]}
    assert "categorical" in str(refusal(small, tmp_path, people=people, analysis=analysis))
    cohort = small(tmp_path, people=people, analysis=analysis | {"categorical": ["n"]}).cohort
    assert cohort.traits["n"].tolist() == ["1", "2", "7+"]


def test_only_the_terminal_shows_the_commonest_unreadable_value(tmp_path, monkeypatch):
    ends = "|3,2020-01-01,soon,F|4,2020-01-01,SECRET,F|5,2020-01-01,SECRET,F"
    study = STUDY.replace("[data]", "[data]\nextract_date = 2021-01-01")
    path = write(tmp_path, study, p=FILES["p"] + ends)
    done = command("check", path)
    assert "'SECRET'" in done.err and "missing" in done.err and "soon" not in done.err
    assert "SECRET" not in refusal(load, load_study(path)).loggable
    ran = SimpleNamespace(stdout=done.out, stderr=done.err, returncode=done.code)
    monkeypatch.setattr(checking.subprocess, "run", lambda *_, **__: ran)
    monkeypatch.setattr(checking, "log_view", lambda *_: None)
    visit = SimpleNamespace(
        study=SimpleNamespace(path=path), session=SimpleNamespace(who=""), address=""
    )
    visit.page = lambda _, **content: str(content)
    page = checking.check_page(visit)
    assert "end is unreadable" in page and "SECRET" not in page
    path.write_text(study.replace('"p.csv"', '"p.csv"\nmissing = ["SECRET", "soon"]'))
    assert command("check", path).code == 0
