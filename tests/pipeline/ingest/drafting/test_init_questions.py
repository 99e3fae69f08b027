"""`reassess init` on exports with statuses, reasons, flags, long answers and official levels."""

import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

import reassess
from reassess.ingest.load import load
from reassess_schema.study import parse_study
from support import case, command

pytestmark = pytest.mark.slow

SIZE = 200


def init(folder):
    done = command("init", *sorted(folder.glob("*.csv")), "--out", folder / "study.toml")
    assert done.code == 0, done.err
    text = (folder / "study.toml").read_text(encoding="utf-8")
    done = command("check", folder / "study.toml")
    assert done.code == 0, done.err + text
    return tomllib.loads(text), text


def copied(name, folder, pattern="*.csv"):
    for file in case(name).glob(pattern):
        shutil.copy(file, folder)
    return init(folder)


def test_the_nine_files_of_a_state_are_read_as_its_own_study_reads_them(tmp_path):
    study, text = copied("state", tmp_path, "[A-Z]*.csv")
    assert all(f'path = "{file.name}"' in text for file in tmp_path.glob("*.csv"))
    assert text.count("# CHECK:") <= 20 and "T900" not in text and "M05" not in text
    assert "Prison-PreTx" in text and "Dismissed" in text
    own = tomllib.loads((case("state") / "study.toml").read_text(encoding="utf-8"))
    assert study["official"] == own["official"]
    assert study["data"]["merged_ids"] == own["data"]["merged_ids"]
    assert study["data"]["periods"]["program"]["columns"]["exit"] == "EXIT_TYPE"
    study["data"]["extract_date"] = own["data"]["extract_date"]
    ours, theirs = (load(parse_study(s, case("state"))).cohort for s in (study, own))
    for name, other in [("stable_2007", "stable"), ("stable_2000",) * 2, ("final_level",) * 2]:
        assert ours.scores[name].value.tolist() == theirs.scores[other].value.tolist()
    for types in (lambda s: s.outcomes["any"], lambda s: s.analysis.competing):
        assert (
            ours.first_event(types(ours.study)) == theirs.first_event(types(theirs.study))
        ).all()
    kinds = {p["kind"]: p.get("keep") for p in study["data"]["periods"].values()}
    assert kinds == {
        p.get("kind", "programme"): p.get("keep") for p in own["data"]["periods"].values()
    }
    assert study["data"]["custody"]["keep"] == {"STATUS_CD": ["JAIL", "PRISON"]}


@pytest.mark.parametrize(
    ("name", "column", "events", "coef"),
    [
        ("redcap-repeats", "risk_total", 72, 0.184731),
        ("init-due-date", "Score", 70, 0.153650),
        ("qualtrics-init", "SC0", 30, 0.243285),
        ("row-per-item", None, 21, 0.147089),
    ],
)
def test_the_draft_of_an_awkward_export_gives_the_right_fit(name, column, events, coef, tmp_path):
    study, _ = copied(f"as-exported/{name}", tmp_path)
    assert [scale.get("column") for scale in study["scales"].values()] == [column]
    study["data"]["extract_date"] = "2023-12-31"
    study["analysis"]["rules"] = ["latest"]
    (fit,) = (
        reassess.analyse(parse_study(study, tmp_path), only=["models"])
        .tables["models"]
        .itertuples()
    )
    assert (fit.events, fit.coef) == (events, pytest.approx(coef, abs=1e-6))


def test_two_tools_in_one_column_are_two_scales(tmp_path):
    study, _ = copied("as-exported/init-tools-pooled", tmp_path)
    assert sorted(study["scales"]) == ["community_tool", "reentry_tool"]


class World:
    """Synthetic records, for each test to write in an agency's own words."""

    def __init__(self, folder):
        self.folder, self.rng = folder, np.random.default_rng(3)
        self.ids = np.array([f"K{7 * i + 1000}" for i in range(SIZE)])
        self.start = pd.Timestamp("2019-01-01") + self.days(0, 700, SIZE)
        self.who = np.repeat(np.arange(SIZE), 4)
        self.day = self.start[self.who] + pd.to_timedelta(np.tile([0, 150, 300, 450], SIZE), "D")
        self.day += self.days(0, 60, 4 * SIZE)
        self.items = self.rng.binomial(2, self.rng.beta(2, 2, (4 * SIZE, 1)), (4 * SIZE, 8))
        self.total = self.items.sum(axis=1)

    def days(self, low, high, size):
        return pd.to_timedelta(self.rng.integers(low, high, size), "D")

    def some(self, values, size):
        """The first value is the commonest."""
        return self.rng.choice([*values[:1] * 2 * len(values), *values], size)

    def save(self, name, columns):
        pd.DataFrame(columns).to_csv(self.folder / f"{name}.csv", index=False)

    def orders(self, **more):
        end = self.start + self.days(600, 800, SIZE)
        self.save("a", {"ref": self.ids, "Commenced": self.start, "Closed": end} | more)

    def forms(self, **more):
        self.save("b", {"ref": self.ids[self.who], "Done": self.day} | more)

    def offences(self, **more):
        day = self.start[:60] + self.days(520, 590, 60)
        self.save("c", {"ref": self.ids[:60], "Offence Date": day, "kind": "theft"} | more)

    def spells(self, name, **more):
        start = self.start[100:190] + self.days(10, 400, 90)
        ends = {"From": start, "To": start + self.days(20, 90, 90)}
        self.save(name, {"ref": self.ids[100:190]} | ends | more)

    def scores(self, study):
        (scores,) = (
            own
            for name, own in load(parse_study(study, self.folder)).cohort.scores.items()
            if name in study["scales"]
        )
        return scores.value.tolist()


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    world.orders()
    world.offences()
    world.forms(Score=world.total)
    return world


def test_an_export_in_other_words(world):
    size = 4 * SIZE
    state = world.some(["Countersigned", "In progress", "Entered in error"], size)
    band = np.array(["Green", "Amber", "Red"])[np.digitize(world.total, [6, 11])]
    override = np.where(world.rng.random(size) < 0.1, "Red", "")
    world.orders(
        why=world.some(["Sentence expired", "Deceased", "Recalled", "Further offence"], SIZE)
    )
    world.offences(x=world.some(["New", "Historical"], 60), y=world.some(["Guilty", "NFA"], 60))
    world.forms(k=np.arange(size) + 1, wf=state, pts=world.total, rag=band, Overridden=override)
    said = np.array(["Fine", "Shaky", "Dire"])[world.items.ravel()]
    names = [*"ABCDEFGH"] * size
    world.save("d", {"said": said, "what": names, "parent": np.repeat(np.arange(size) + 1, 8)})
    world.spells("e", where=world.some(["Remand", "Unlawfully at large", "Abroad", "Respite"], 90))
    world.spells("f", Course="Anger", how=world.some(["Graduated", "Dropped out"], 90))
    world.save("g", {"one": world.ids[:9], "two": [f"Z{i}99{i}" for i in range(9)]})
    (world.folder / "g.csv").rename(world.folder / "aliases.csv")
    study, text = init(world.folder)
    data = study["data"]
    assert world.scores(study) == world.total[state == "Countersigned"].tolist()
    assert study["scales"]["pts"]["answer_values"] == {"fine": 0, "shaky": 1, "dire": 2}
    assert study["official"]["levels"] == ["Green", "Amber", "Red"]
    assert data["assessments"]["columns"]["final_level"] == ["Overridden", "rag"]
    assert study["analysis"]["competing"] == ["deceased", "recalled"]
    assert data["events"][0]["drop"] == {"x": ["Historical"]}
    assert data["events"][0]["columns"]["disposition"] == "y"
    assert data["custody"]["keep"] == {"where": ["Remand"]}
    assert {p["kind"]: p.get("keep", {}).get("where") for p in data["periods"].values()} == {
        "absconded": ["Unlawfully at large"],
        "unobserved": ["Abroad"],
        "other": ["Respite"],
        "programme": None,
    }
    assert data["periods"]["course"]["columns"]["exit"] == "how"
    assert data["merged_ids"]["columns"] == {"retired": "two", "surviving": "one"}
    assert not any(person in text for person in world.ids)


def test_answers_in_words_in_the_assessments_own_rows(world):
    void = world.rng.random(4 * SIZE) < 0.1
    rows = {"ref": world.ids[world.who], "Done": world.day, "isVoided": np.where(void, "Y", "")}
    rows = {name: np.repeat(values, 8) for name, values in rows.items()}
    said = np.array(["never", "sometimes", "often"])[world.items.ravel()]
    world.save("b", rows | {"u": [*"abcdefgh"] * 4 * SIZE, "v": said})
    assert world.scores(init(world.folder)[0]) == world.total[~void].tolist()


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("STATUS", ["F", "D", "V"]),
        ("Form State", ["Approved", "With manager"]),
        ("Stage", ["Signed off", "With manager", "Entered in error"]),
        ("Stage", ["ok", "Work in progress", "Not started", "Draft"]),
        ("signed_off", ["TRUE", "FALSE"]),
        ("Finished", ["1", "0"]),
        ("deleted", ["0", "1"]),
        ("review_complete", ["2", "0"]),
        ('a "b"\\', ["ok", 'Draft "2"\n[x]']),
    ],
)
def test_only_finished_forms_are_used(header, values, world):
    status = world.some(values, 4 * SIZE)
    world.forms(Score=world.total, **{header: status})
    assert world.scores(init(world.folder)[0]) == world.total[status == values[0]].tolist()


def test_other_statuses_leave_out_no_form_and_split_no_scale(world):
    size = 4 * SIZE
    columns = {
        "Status": world.some(["Completed", "Open"], SIZE)[world.who],
        "Assessment Type": ["Initial", "Review", "Review", "Discharge"] * SIZE,
        "Schooling": world.some(["Completed", "Incomplete"], size),
        "completed_school": world.some([1, 0], size),
    }
    world.forms(Score=world.total, **columns)
    assert world.scores(init(world.folder)[0]) == world.total.tolist()


@pytest.mark.parametrize(
    "levels",
    [["Low", "Moderate", "High"], ["Tier 3", "Tier 2", "Tier 1"], ["1", "2", "3"], [*"CAB"]],
)
def test_levels_are_listed_from_the_lowest_risk(levels, world):
    world.forms(Score=world.total, RiskLevel=np.array(levels)[np.digitize(world.total, [6, 11])])
    study, _ = init(world.folder)
    assert (study["official"]["levels"], [*study["scales"]]) == (levels, ["score"])


def test_a_score_in_words_is_a_scale_where_there_is_no_other(world):
    rank = np.digitize(world.total, [6, 11])
    world.forms(Result=np.array(["LOW", "MOD", "HIGH"])[rank])
    assert world.scores(init(world.folder)[0]) == rank.tolist()


def test_versions_and_a_due_date_are_told_by_their_contents(world):
    old = world.day < "2020-03-01"
    dates = {"d1": world.day + pd.Timedelta(180, "D"), "d2": world.day}
    scores = {"z": np.where(old, "Mk A", "Mk B"), "Score": np.where(old, 1, 3) * world.total}
    world.save("b", {"ref": world.ids[world.who]} | dates | scores)
    study, _ = init(world.folder)
    assert study["data"]["assessments"]["columns"]["date"] == "d2"
    assert {name: own["max"] for name, own in study["scales"].items()} == {"mk_a": 16, "mk_b": 48}


def test_arrests_and_a_programme_are_told_by_their_values(world):
    booked = world.start[:60] + world.days(520, 590, 60)
    dates = {"Booked": booked, "Court": booked + world.days(20, 90, 60)}
    world.save("c", {"ref": world.ids[:60], "text": world.some(["Theft", "Assault"], 60)} | dates)
    world.spells("d", how=world.some(["Successful", "Unsuccessful"], 90))
    data = init(world.folder)[0]["data"]
    assert data["events"]["columns"]["date"] == "Booked"
    assert data["periods"]["programme"]["columns"]["exit"] == "how"


def test_a_reason_or_a_column_that_names_someone_is_not_copied(world):
    reasons = [
        "Death of Ann Lee",
        "Moved in with Bo Chan",
        *world.some(["Expired", "Died"], SIZE - 2),
    ]
    staff = world.some(["Deadman", "Diedrich", "Voide"], SIZE)
    world.orders(Reason=reasons, Officer=staff, Surname=staff)
    study, text = init(world.folder)
    assert study["analysis"]["competing"] == ["died"]
    assert not any(name in text.lower() for name in ("ann lee", "chan", "deadman", "voide"))
    assert "only one person has and should be competing" in text


@pytest.mark.parametrize("reason", ["Death of client", "Offender died in custody"])
def test_one_death_in_ordinary_words_competes(reason, world):
    world.orders(Reason=[reason, *world.some(["Expired", "Moved"], SIZE - 1)])
    assert init(world.folder)[0]["analysis"]["competing"] == [reason.lower()]


def test_versions_with_much_the_same_range_are_two_scales(world):
    version = np.where(world.day < "2020-03-01", "Needs v1", "Needs v2")
    world.forms(z=version, Score=world.total)
    assert {*init(world.folder)[0]["scales"]} == {"needs_v1", "needs_v2"}


def test_a_files_name_does_not_overrule_what_its_rows_say(world):
    world.spells("warrants", z=world.some(["Absconded", "Moved interstate", "Remanded"], 90))
    data = init(world.folder)[0]["data"]
    assert data["custody"]["keep"] == {"z": ["Remanded"]}
    assert data["periods"]["unobserved"]["keep"] == {"z": ["Moved interstate"]}
    (world.folder / "study.toml").unlink()
    world.spells("warrants", z=world.some(["Found in jail", "Came back"], 90))
    data = init(world.folder)[0]["data"]
    assert "custody" not in data and "keep" not in data["periods"]["absconded"]


def test_merges_are_found_when_half_the_ids_are_the_middle_of_a_chain(world):
    middle = [f"Z{n}99{n}" for n in range(9)]
    world.save("g", {"Was": [*world.ids[9:18], *middle], "Now": [*middle, *world.ids[:9]]})
    columns = init(world.folder)[0]["data"]["merged_ids"]["columns"]
    assert columns == {"retired": "Was", "surviving": "Now"}


def test_a_scale_with_no_total_is_not_named_after_one_item(world):
    rows = {"ref": np.repeat(world.ids[world.who], 8), "Done": np.repeat(world.day, 8)}
    world.save("b", rows | {"item": [*"abcdefgh"] * 4 * SIZE, "v": world.items.ravel()})
    assert [*init(world.folder)[0]["scales"]] == ["total"]
