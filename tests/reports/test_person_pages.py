"""A person's page, checked against records written out by hand."""

import json
import math
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_files import AWKWARD, FORMS, run_of, stored, words, written_pages
from reassess import InputError
from reassess.simulate import ExportWorld, simulate, simulate_export
from reassess_reports.pages import Pages
from reassess_reports.pages.chart import MARGIN, chart
from reassess_reports.pages.records import CaseFile, Records
from reassess_reports.pages.risk import doubts, per_100
from reassess_reports.pages.scores import points, summary
from reassess_reports.render.charts.canvas import BLUE, INK, ORANGE, Dot, Label
from reassess_reports.saved_models.card import CANNOT_RANK
from support import REFERENCE, tiny

pytestmark = pytest.mark.xdist_group("pages")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return written_pages(tmp_path_factory.getbasetemp())


@pytest.mark.parametrize(
    ("who", "said"),
    [
        (
            "died",
            [
                "No longer supervised: death on 6 May 2023. Charges or offences in this episode",
                "in this episode: general and violent.",
                "offences 1 Mar 2022, general; 1 Mar 2022, violent; 15 Nov 2022, general",
                "No risk is stated: they are no longer under supervision.",
                "A charge is not a conviction.",
                "Last score: 4.",
                "Clear improvement. The score was 22 on 10 Jan 2021, and 4 on 10 Jan 2022.",
                "A charge or offence is dated after the latest assessment.",
            ],
        ),
        (
            "held",
            [
                "In custody since 4 Nov 2024. Charges or offences in this episode: violent.",
                # The analysis dates it to the admission. The page gives the records' own day.
                "offences 10 Nov 2024, violent",
                "Custody From 4 Nov 2024, with no release on record",
                "No risk is stated: in custody.",
                "Within noise.",
                "the scores show no settled change.",
                "None moved.",
                "No score to use today. Scores last 150 days. The latest is 16, from 1 Jul 2024.",
            ],
        ),
        (
            "left",
            [
                "Discharged on 1 Feb 2024. Supervision From 1 Feb 2022 to 1 Feb 2024",
                "offences None on record in this episode",
                "Earlier episodes From 3 Feb 2020 to 3 Aug 2020",
                "The local risk does not count these. Before the first order 9 Sep 2019, general "
                "In earlier episodes 5 May 2020, general Between orders 1 Jun 2021, violent; "
                "custody 2 Jun 2021 to 5 Jan 2022 After the last order 4 Apr 2024, general",
                "All scores. 10 Feb 2020: 20; 8 Feb 2022: 6.",
                "Last score: 6.",
                "Assessed once",
            ],
        ),
        ("revoked", ["Supervision ended on 10 Mar 2023, in custody.", "No assessment"]),
        (
            "once",
            [
                "Under supervision. Supervision Since 1 Jun 2023 Officer Ames Office South",
                "Score to use today: 9.",
                "That is the latest score, from 8 Jun 2023.",
                "Overdue. Last assessed 572 days ago.",
            ],
        ),
        (
            "worse",
            [
                "Other events 2 Feb 2024, curfew",
                "Programme 1 Mar 2022 to 1 Sep 2022; from 1 Oct 2024, with no end on record",
                # The latest form is younger than the study's lag, and is used all the same.
                "Score to use today: 13.",
                "That is the mean of the last two scores. It is on the risky side of the cut-off "
                "(12). The latest is 24, from 1 Dec 2024.",
                "Clear deterioration. The score was 3 on 10 Jan 2022, and 24 on 1 Dec 2024. The "
                "latest is a sharp rise from 2,",
                "Clear deterioration. The score was 23 on 10 Jan 2022, and 2 on 1 Dec 2024. The "
                "latest is a sharp fall from 24,",
                "their 3 assessments together show",
                "The chance of a real rise",
                "The chance of a real fall",
                "This includes scores given after a charge or offence.",
                "Worse: item3 (0 → 2),",
                "Highest needs, on 1 Dec 2024. item1 (2 of 2), item2 (2 of 2),",
                "item11 (2 of 2) and item12 (2 of 2).",
            ],
        ),
        ("faulty", ["could not be read", "No risk is stated: an event or custody record is"]),
        ("=<i>new", ["Person =<i>new", f"Officer {AWKWARD}", "stated: not assessed yet."]),
    ],
)
def test_a_page_says_what_the_records_hold(pages, who, said):
    html = pages.person_html(f" {who} ")
    text = words(html)
    assert [sentence for sentence in said if sentence not in text] == []
    assert not re.search(r"<script|<i>|<b>strengths", html)
    assert not re.search(r"\b(nan|None(?! on| moved)|NaT)\b", text)


def test_a_faulty_record_is_never_given_as_no_offence(pages):
    assert "None on record" not in words(pages.person_html("faulty"))


@pytest.mark.parametrize("width", [340, 880])
def test_the_chart_places_each_mark_by_its_date(pages, width):
    marks = chart(CaseFile.of(Records(pages.run, ["died"]), "died"), width).marks
    start, end = pd.Timestamp("2021-01-04"), pd.Timestamp("2023-05-06")

    def along(*days):
        shares = [(pd.Timestamp(day) - start) / (end - start) for day in days]
        return pytest.approx([MARGIN + share * (width - 2 * MARGIN) for share in shares])

    def dots(colour):
        solid = (mark for mark in marks if isinstance(mark, Dot) and not mark.hollow)
        return sorted({dot.at[0] for dot in solid if dot.colour == colour})

    assert dots(ORANGE) == along("2022-03-01", "2022-11-15")
    assert dots(INK) == along("2023-05-06")
    assert dots(BLUE) == along(*FORMS["died"])
    heights = {mark.text: mark.at[1] for mark in reversed(marks) if isinstance(mark, Label)}
    assert heights["22"] < heights["14"] < heights["4"]


def test_the_score_to_use_is_the_advised_one(pages):
    advice = pages.run.exact_table("advice").query("scale == 'stable'")
    current = pages.run.about("current_scores").query("scale == 'stable'").dropna(subset="score")
    assert {*current["rule"]} == {advice["rule"].iloc[0]} != {"latest"}
    scores = current.groupby("person_id")["score"].last()
    shown = {
        who: float(re.search(r"Score to use today: (−?\d+(\.\d+)?)", words(html))[1])
        for who, html in pages.people_html(scores.index.intersection(supervised(pages)), "")
    }
    assert len(shown) > 20
    assert shown == pytest.approx(scores[[*shown]].to_dict(), abs=0.05)


def supervised(pages):
    return stored(pages, "caseload").dropna(subset="risk")["person_id"].unique()


def test_every_risk_level_and_verdict_is_the_one_in_the_tables(pages):
    risks = stored(pages, "caseload").dropna(subset="risk").set_index("person_id")
    change = stored(pages, "change").query("scale == 'stable'").dropna(subset="verdict")
    verdicts = change.drop_duplicates("person_id", keep=False).set_index("person_id")
    scale = json.loads((pages.run.folder / "restricted/model.json").read_text())
    assert len(scale["outcomes"]["any"]["levels"]["names"]) == 5
    checked = set()
    for who, html in pages.people_html(risks.index, ""):
        text, row = words(html), risks.loc[who]
        level, risk = re.search(
            r"Local (\w+) \([a-z ]+\): about ([\d.]+) in 100 similar", text
        ).groups()
        assert (level, float(risk)) == (row["level"], pytest.approx(100 * row["risk"], 0.05))
        low, high = re.search(r"means (?:([\d.]+)|up) to ([\d.]+) in 100", text).groups()
        assert float(low or 0) <= float(risk) <= float(high)
        if (
            who in verdicts.index
            and "A charge is not" not in text
            and "Earlier episodes" not in text
        ):
            found = re.search(r"(Within|Possible|Clear|Sharp) (noise|impro|deter|rise|fall)", text)
            own = verdicts.loc[who]
            assert own["verdict"].startswith(found[1].lower().replace("sharp", "within"))
            assert own["verdict"] == "within noise" or own["direction"].startswith(found[2])
            checked.add(found[1])
    assert checked >= {"Within", "Possible", "Clear"}


def test_the_parts_multiply_to_the_risk_over_the_typical_one(pages):
    risks = stored(pages, "caseload").dropna(subset="risk").set_index("person_id")
    assert risks["reoffended"].any()
    floor = Records(pages.run, []).models["any"].repeat.floor - 0.005
    for who, html in pages.people_html(risks.index, ""):
        table, row = words(html.partition('id="why"')[2].partition("</table>")[0]), risks.loc[who]
        *parts, whole = map(float, re.findall(r"×([\d.]+)", table))
        rounding = sum(0.005 / part for part in parts) + 0.001
        assert math.prod(parts) == pytest.approx(row["risk_ratio"], rel=rounding)
        assert whole == pytest.approx(row["risk_ratio"], abs=0.005)
        charge = re.findall(r"Such a charge or offence in this episode .*?×([\d.]+)", table)
        assert len(charge) == row["reoffended"] and all(float(part) >= floor for part in charge)
        assert f"with no event, it is about {per_100(row['risk_if_clean'])} in 100" in words(html)
    assert "Static 3 " in words(pages.person_html("once").partition('id="why"')[2])


def test_every_verdict_makes_sense_beside_its_scores(tmp_path):
    export = simulate_export(500, ExportWorld(acute_days=40, programme_change=-3))
    pages = run_of(tmp_path / "run", export.study, export.frames, only="change")
    records, seen = Records(pages.run, pages.run.about("episodes")["person_id"].unique()), set()
    for who in pages.run.about("current_change")["person_id"].unique():
        file = CaseFile.of(records, who)
        for verdict in file.lines("current_change"):
            *_, before, latest = (s.score for s in file.lines("assessments", scale=verdict.scale))
            said = summary(file, verdict.scale).statements
            (said,) = (each for each in said if each.detail.startswith("The score was"))
            text = f"{said.headline} {said.detail}"
            moved = latest - verdict.baseline - verdict.scoring_shift
            estimates = verdict.estimate_then, verdict.estimate_now
            size = points(abs(estimates[1] - estimates[0]))
            if shown := re.search(r"together show a (rise|fall) of ([\d.]+) ", text):
                assert "Before any allowance for noise" in text and "against rater noise" in text
                assert shown.groups() == ("rise" if estimates[1] > estimates[0] else "fall", size)
                seen.add("weighed")
            for sign, way, name in ((1, "rise", "deterioration"), (-1, "fall", "improvement")):
                assert f"real {way}" not in text or sign * moved > 0
                if name in said.headline:
                    assert sign * moved > 0
                    assert sign * (estimates[1] - estimates[0]) > 0
                    assert sign * (latest - before) > -4 * verdict.real_points
                if sign * (latest - before) > 5.5 * verdict.real_points:
                    assert f"sharp {way} from {points(before)}" in text
                    assert said.alarming or sign < 0
            seen.add(said.headline)
    assert "weighed" in seen
    assert seen >= {"Sharp rise.", "Sharp fall.", "Possible improvement.", "Clear deterioration."}


def test_a_risk_above_that_of_an_outcome_that_includes_it_is_flagged(tmp_path):
    agency = simulate(400)
    agency.study["analysis"] |= {"rules": ["latest"], "folds": 2, "outcomes": ["any", "violent"]}
    run_of(folder := tmp_path / "run", agency.study, agency.frames)
    table = pd.read_csv(path := folder / "restricted/caseload.csv")
    rated = table.pivot(index="person_id", columns="outcome", values="risk")[["any", "violent"]]
    odd, usual = rated.dropna().query("violent < 0.9 * any").index[:2]
    table.loc[(table["person_id"] == odd) & (table["outcome"] == "violent"), "risk"] = 0.9
    table.to_csv(path, index=False)
    pages = Pages.open(folder)
    assert "cannot really be above the rate for “any”" in words(pages.person_html(odd))
    assert "cannot really" not in words(pages.person_html(usual))
    caseload = next(caseload for caseload in pages.caseloads() if odd in caseload.people)
    assert "it cannot really be above the rate for “any”" in words(
        pages.caseload_html(caseload, str)
    )


@given(st.floats(0, 1))
def test_a_risk_is_never_written_as_certainty(risk):
    assert per_100(risk) not in ("0.0", "0", "100")


def test_a_saved_model_keeps_what_its_run_concluded_for_the_pages_of_scorings(pages):
    kept = json.loads((pages.run.folder / "restricted/model.json").read_text())
    kept, answers = kept["card"]["outcomes"]["any"]["conclusions"], Records(pages.run, []).answers
    assert "risk_ranks" in kept and kept == {name: answers["any", name] for name in kept}


def test_the_runs_doubts_about_a_model_are_passed_on(pages):
    records = replace(pages)._records
    records.models = {"any": records.models["any"].model_copy(update={"ranks_people": True})}
    records.answers = {("any", "risk_ranks"): "well", ("any", "risk_calibration"): "too low"}
    assert doubts(records, "any") == "Caution: stated risks have been too low."
    records.answers = {("any", "risk_ranks"): "well"}
    assert doubts(records, "any") == ""
    records.answers = {("any", "risk_ranks"): "cannot tell"}
    assert "too few events" in doubts(records, "any")
    records.answers = {}
    assert "is not on record" in doubts(records, "any")
    records.models = {"any": records.models["any"].model_copy(update={"ranks_people": False})}
    assert doubts(records, "any") == f"Caution: {CANNOT_RANK}."


def test_both_pages_say_when_a_level_rests_on_a_missing_or_stale_score(pages):
    rated = stored(pages, "caseload").dropna(subset="risk").fillna({"score_gap": ""})
    assert {*rated["score_gap"]} >= {"", "missing"}
    for gap, who in rated.groupby("score_gap")["person_id"].first().items():
        alone = replace(pages.caseloads()[0], people=(who,))
        for page in (pages.person_html(who), pages.caseload_html(alone, str)):
            assert {*re.findall(r"level rests on a (\w+) score", words(page))} == {gap} - {""}


def test_an_unknown_id_is_not_echoed(pages):
    with pytest.raises(InputError, match="not in the run") as refusal:
        pages.person_html("nobody-17")
    assert "nobody-17" not in str(refusal.value)


def test_a_study_in_days_with_no_caseload(tmp_path):
    study, frames = tiny([(1, 0, 400), (2, 0, 300)], [(1, 0, 9), (1, 200, 4)])
    pages = run_of(tmp_path / "run", study, frames, only="change")
    text = words(pages.person_html("1"))
    assert "Followed to day 400." in text and "No verdict on change." in text
    assert "Charges or offences" not in text
    with pytest.raises(InputError, match="extract_date"):
        pages.caseloads()


def test_a_run_of_format_1_says_what_it_lacks(tmp_path):
    shutil.unpack_archive(REFERENCE / "format-1.zip", tmp_path)
    pages = Pages.open(next(tmp_path.glob("agency/runs/2*")))
    text = words(pages.person_html("S0000001"))
    assert "holds no status, offences or custody" in text and "None on record" not in text
    assert "The score went from 11 to 4. That is a reliable improvement." in text
    assert "About 11 in 100 similar people" in text and "Level" not in text
    with pytest.raises(InputError, match="earlier release"):
        pages.caseloads()


def test_a_page_with_no_risks_does_not_warn_that_they_are_not_approved(pages, tmp_path):
    agency = simulate(60)
    study, frames = agency.study, agency.frames
    del study["outcomes"], study["data"]["events"], frames["events"]
    bare = run_of(tmp_path / "run", study, frames)
    assert "not approved" not in bare.person_html(frames["people"]["person_id"].iloc[0])
    assert "not approved" in pages.person_html("once")
