import numpy as np
import pandas as pd
import pytest

import reassess
from reassess import InputError
from reassess.ingest.load import load
from reassess.models.terms import Histories
from reassess.risk.caseload import today
from reassess.risk.scoring.case_mix import scoring_error
from reassess.risk.scoring.moves import margin
from reassess_schema.study import parse_study
from reassess_schema.study.terms import Score
from saved import FITTED_ON, export, fitted, frames, risk_stage, settings
from support import ROOT

ID = "Client No"


def score(study=None, previous=None, model=None, **changes):
    model = model or fitted().risk_models
    return reassess.score(study or settings(), model, previous=previous, **frames(**changes))


def assert_same_risks(found, expected):
    found, expected = (t.set_index("person_id").sort_index() for t in (found, expected))
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found["risk"], expected["risk"], rtol=0, atol=1e-9)
    assert found["level"].fillna("").tolist() == expected["level"].fillna("").tolist()


def only(people):
    return dict.fromkeys(export().files, lambda table: table[table[ID].isin(people)])


def test_a_saved_model_gives_the_runs_risks_whatever_the_study_now_asks_for(tmp_path):
    (path := tmp_path / "model.json").write_text(fitted().risk_models.model_dump_json())
    study = settings(covariates=[], groups=["No Such Column"], lag_days=90, competing=[])
    found = score(study, fitted(), path).caseload
    assert found["risk"].notna().sum() > 500
    assert_same_risks(found, fitted().restricted["caseload"])
    assert {*found["moved"]} == {"same", ""}


@pytest.mark.parametrize("size", [1, 12, 10_000])
def test_an_extract_of_some_of_the_caseload_gives_them_the_same_risks(size):
    whole = fitted().restricted["caseload"]
    own = whole.sort_values(["reoffended", "days_offence_free"], ascending=[True, False])[:size]
    assert_same_risks(score(**only(own["person_id"])).caseload, own)


def test_the_model_file_names_no_person_and_no_officer():
    text, files = fitted().risk_models.model_dump_json(), export().files
    assert not [
        name for name in {*files["clients"][ID], *files["orders"]["Officer"]} if name in text
    ]
    card = fitted().risk_models.card.outcomes["violent"]
    exact = fitted().tables["risk_accuracy"].query("model == 'all inputs' and metric == 'auc'")
    assert card.accuracy["auc"].value == pytest.approx(exact["value"].item(), abs=1e-4)
    assert {group.column for group in card.groups} >= {"Gender", "office"}


def lowest_risk():
    """Someone whom a higher score on either scale would move up."""
    caseload = fitted().restricted["caseload"]
    settled = caseload[(caseload["days_offence_free"] > 400) & ~caseload["reoffended"]]
    return settled.loc[settled["risk"].idxmin(), "person_id"]


def test_a_move_is_put_down_to_the_input_that_caused_it():
    def worsen(forms):
        own = forms[ID] == lowest_risk()
        forms.loc[own, settings()["scales"]["stable"]["items"]] = 2
        forms.loc[own, "Stable Total"] = 26
        return forms

    (moved,) = score(previous=fitted(), stable=worsen).restricted["level_changes"].itertuples()
    assert (moved.person_id, moved.moved, moved.moved_by) == (lowest_risk(), "up", "stable")


def test_moves_by_time_by_an_event_and_by_another_model_are_told_apart():
    file = fitted().risk_models.model_copy(deep=True)
    file.outcomes["violent"].repeat.coef[0] += 1  # in this world an offence adds little
    earlier = score(settings(as_of=pd.Timestamp("2024-03-31").date()), model=file)
    now = score(previous=earlier, model=file).caseload
    then = earlier.caseload.set_index("person_id")["reoffended"]
    first_event = now["reoffended"] & now["person_id"].map(then).eq(False)
    assert {*now.loc[first_event & now["moved"].isin(["up", "down"]), "moved_by"]} == {
        "a new event"
    }
    assert {*now.loc[now["moved_by"] == "time offence-free", "moved"]} == {"down"}
    assert (
        now.loc[~now["person_id"].isin(then.index) & now["risk"].notna(), "moved"] == "new"
    ).all()
    other = score(previous=fitted(), model=fitted(FITTED_ON).risk_models)
    assert {*other.restricted["level_changes"]["moved_by"]} == {"a different model"}


def test_the_margin_is_what_scoring_error_does_to_the_log_hazard():
    """With the latest score of each scale, that is the root of the sum of (coefficient × SEM)²."""
    model, sems = fitted().risk_models.outcomes["violent"], {"stable": 3.0, "static": 1.0}
    histories = Histories(load(parse_study(settings(), ROOT), frames()).cohort)
    coef, days = (
        dict(
            zip(
                (c.source if c.factors[0].coding == "number" else "" for c in model.inputs),
                model.coef[3:],
                strict=True,
            )
        ),
        today(histories.cohort),
    )
    scored = {s: np.isfinite(histories[Score("latest", s)].at(days)).mean() for s in sems}
    parts = [(coef[scale] * sem) ** 2 * scored[scale] for scale, sem in sems.items()]
    assert scoring_error(histories, model, sems) == pytest.approx(np.sqrt(sum(parts)), rel=0.1)
    card = fitted().risk_models.card.outcomes["violent"]
    margins = [margin(card.model_copy(update={"scoring_error": sd})) for sd in (0, 0.2)]
    assert margins == pytest.approx([1.15, 1.39], abs=0.005)


def test_one_new_category_counts_as_the_commonest_and_the_row_says_so():
    person = lowest_risk()
    found = score(
        clients=lambda t: t.assign(Gender=t["Gender"].mask(t[ID] == person, "X"))
    ).caseload
    assert found.loc[found["note"].str.contains("Gender"), "person_id"].tolist() == [person]


def test_a_score_out_of_range_is_not_used_and_the_row_says_so():
    person = lowest_risk()
    total = "Static Total"
    found = score(static=lambda t: t.assign(**{total: t[total].mask(t[ID] == person, 40)}))
    noted = found.caseload[found.caseload["note"].str.contains("on static is faulty")]
    assert noted["person_id"].tolist() == [person]
    assert any(total in note for note in found.notes)


def renamed(old, new):
    return lambda table: table.replace({"Offence Category": {old: new}})


def in_part(charges):
    recent = (charges["Offence Category"] == "violent") & (charges.index % 2 == 0)
    return charges.assign(**{"Offence Category": charges["Offence Category"].mask(recent, "VIO")})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"clients": lambda t: t.assign(Gender=t["Gender"].str[0] + "1")}, "'Gender'.*recode"),
        ({"clients": lambda t: t.assign(Gender="")}, "'Gender'.*recode"),
        ({"clients": lambda t: t.drop(columns="Gender")}, "Gender"),
        ({"charges": renamed("sexual", "sex offence")}, "type sexual.*sex offence"),
        ({"charges": in_part}, "common type.*vio"),
    ],
)
def test_records_that_have_changed_their_meaning_are_refused_by_name(changes, words):
    with pytest.raises(InputError, match=words):
        score(**changes)


def test_a_caseload_with_no_deaths_may_have_a_rare_type_if_the_fit_had_some():
    file, people = fitted().risk_models, fitted().restricted["caseload"]["person_id"]

    def with_a_rare_type(charges):
        own = charges[charges[ID].isin(people)]
        return pd.concat([own, own.tail(5).assign(**{"Offence Category": "poaching"})])

    study, given = settings(), frames(**only(people) | {"charges": with_a_rare_type})
    del study["data"]["events"][2], given["events"][2]
    with pytest.raises(InputError, match=r"type death.*poaching"):
        reassess.score(study, file, **given)
    file = file.model_copy(update={"card": file.card.model_copy(update={"rare_types": True})})
    assert "types of event: poaching" in " ".join(reassess.score(study, file, **given).notes)


def test_every_kind_of_term_is_read_again_for_scoring():
    terms = ["spline(age)", "Gender:static", "change(stable)", "mean(acute, 90)", "stable"]
    terms += ["during(programme)", "prior(violation)", "office"]
    intake = load(parse_study(settings(risk_terms=terms), ROOT), frames())
    run = risk_stage(intake)
    assert_same_risks(score(model=run.risk_models).caseload, run.restricted["caseload"])


def test_a_renamed_type_can_be_mapped_back():
    study = settings()
    study["data"]["events"][0]["types"] = {"sexual": ["sex offence"]}
    found = score(study, charges=renamed("sexual", "sex offence"))
    assert_same_risks(found.caseload, fitted().restricted["caseload"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda s: s["scales"]["static"].update(max=13), "'static'.*max was 12"),
        (lambda s: s["scales"]["acute"].pop("expires_days"), "'acute'.*expires_days"),
        (lambda s: s["scales"]["stable"]["items"].pop(), "'stable'.*range of each item"),
        (lambda s: s["scales"].pop("static"), r"Add \[scales.static\]"),
        (lambda s: s["outcomes"].update(violent=["violent"]), "outcome 'violent' is sexual"),
    ],
)
def test_another_definition_is_refused_by_name(change, words):
    change(study := settings())
    with pytest.raises(InputError, match=words):
        score(study)


def test_events_are_needed_only_if_the_model_uses_them():
    study, given, file = settings(competing=[]), frames(), fitted().risk_models
    del study["data"]["events"], study["outcomes"], study["analysis"]["outcomes"], given["events"]
    with pytest.raises(InputError, match=r"uses earlier events.*violation"):
        reassess.score(study, file, **given)
    model = file.outcomes["violent"]
    kept = [column for column in model.inputs if column.role != "earlier events"]
    size = len(model.coef) - len(model.inputs) + len(kept)
    bare = {"inputs": kept, "coef": model.coef[:size], "repeat": None, "competing_coef": None}
    bare["variance"] = [row[:size] for row in model.variance[:size]]
    file = file.model_copy(update={"outcomes": {"violent": model.model_copy(update=bare)}})
    found = reassess.score(
        study | {"outcomes": settings()["outcomes"], "step_down": {"level": "I"}}, file, **given
    )
    assert found.caseload["risk"].notna().sum() > 500
    assert "No events were given" in " ".join(found.notes)


@pytest.mark.parametrize("content", [b"", b"[1]", b'{"format_version": 1, "ti', b"\x80\x04\x95"])
def test_a_file_that_is_no_model_is_refused(content, tmp_path):
    (path := tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match="not a model file"):
        score(model=path)
