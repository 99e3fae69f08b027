"""`reassess pool`, on folders whose shared tables are written by hand or stored by a release."""

import json
import shutil
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest

import processes
import reassess
from reassess.engine.tables import arranged
from reassess_reports.disclosure import share
from reassess_reports.pooling import pooled_report
from reassess_reports.render.html import render
from reassess_reports.store.files import write_csv
from reassess_schema.outputs.registry import spec_of
from reassess_schema.parts import Part
from reassess_schema.study import parse_study
from reporting import visible_text
from support import REFERENCE, command

STUDIES = pd.read_csv(REFERENCE / "pooling_studies.csv").query("case == 'differ'")
METAFOR = pd.read_csv(REFERENCE / "pooling_expected.csv", index_col="case").loc["differ"]
SCALE, TITLE = "=<b>s", "=1+1 <script>x</script>"


def interval(name, back, effect, se):
    ends = back(effect + 1.959964 * se * np.array([0, -1, 1]))
    return dict(zip([name, f"{name}_low", f"{name}_high"], ends, strict=True))


def agency(root, at, events=300, bics=None, scale=None, title=None, norms_days=365, **analysis):
    """A folder with no restricted/, each of whose estimates is that of one of metafor's studies."""
    _, effect, se = STUDIES.iloc[at]
    norms = {"scale": SCALE, "outcome": "any", "path": f"{at}/r.csv", "horizon_days": norms_days}
    settings = {
        "title": title or f"{TITLE} {at}",
        "scales": {SCALE: {"min": 0, "max": 26} | (scale or {})},
        "outcomes": {"any": ["general", f"kind {at}"]},
        "analysis": analysis,
        "norms": [norms],
    }
    study, bics = parse_study(settings, root), bics or {"latest": 0, "weighted": 1}
    model = {"coef": effect, "se": 1, "robust_se": se}
    parts = {"observed_coef": effect, "observed_se": se, "slope": 1, "slope_se": 1e-9}
    auc = interval("auc", lambda x: 1 / (1 + np.exp(-x)), effect, se)
    eo = interval("eo", np.exp, effect, se)
    rows = {
        "scores": [{}],
        "analysed": [{"reoffended": events}],
        "models": [model | {"rule": rule, "delta_bic": bic} for rule, bic in bics.items()],
        "change_effects": [parts | {"term": "real_change", "hr": np.exp(effect) if at else None}],
        "first_score_auc": [auc | {"horizon_days": 365}, {"horizon_days": 730, "auc": 0.9}],
        "published_norms": [eo | {"norms": norms["path"], "expected": 0.3, "people": 100_000}],
        "measurement": [
            {"source": "study", "sem": 9, "best": False},
            interval("sem", np.exp, effect, se) | {"source": "data", "best": True},
        ],
    }
    sizes = {"scale": SCALE, "outcome": "any", "people": 1000 + 50 * at, "events": events}
    exact = {name: pd.DataFrame(own) for name, own in rows.items()}
    exact = {
        name: t.assign(**{k: v for k, v in sizes.items() if k in spec_of(name) and k not in t})
        for name, t in exact.items()
    }
    exact = {name: arranged(name, table) for name, table in exact.items()}
    folder = root / f"run{len([*root.iterdir()])}"
    (folder / "tables").mkdir(parents=True)
    for name, table in share(study, exact).items():
        write_csv(table, folder / "tables" / f"{name}.csv")
    manifest = {"format_version": 3, "parts": [*Part], "settings": study.model_dump(mode="json")}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.fixture
def made(tmp_path):
    return partial(agency, tmp_path)


@pytest.fixture(scope="module")
def twelve(tmp_path_factory):
    root = tmp_path_factory.mktemp("agencies")
    folders = [agency(root, at) for at in range(12)] + [agency(root, 0, events=12, title="Tiny")]
    assert command("pool", *folders, "--out", root / "out", "--no-prefect").code == 0
    return folders, root / "out"


@pytest.mark.parametrize("estimate", ["hazard_ratio", "real_change", "auc", "eo"])
def test_shared_figures_pool_as_metafor_pools_the_exact_ones(twelve, estimate):
    table = pd.read_csv(twelve[1] / "tables/pooled.csv")
    assert [*table][:7] == ["scale", "outcome", "estimate", "agencies", "value", "low", "high"]
    row = table.set_index("estimate").loc[estimate]
    assert (row["agencies"], row["left_out"], row["side"]) == (12, 1, "above")
    ends = row[["value", "low", "high"]].to_numpy(float)
    found = np.log(ends / (1 - ends) if estimate == "auc" else ends)
    # Half a step of rounding: E/O is shared to three digits, and the AUC to 0.004 of a logit.
    close = {"eo": 0.005, "auc": 0.002}.get(estimate, 1e-5)
    assert found == pytest.approx([*METAFOR[["value", "knha_low", "knha_high"]]], abs=close)


def test_the_sem_is_that_of_the_data(twelve):
    row = reassess.pool(twelve[0][:12]).pooled.set_index("estimate").loc["sem"]
    assert np.log(row["value"]) == pytest.approx(METAFOR["value"], abs=0.003)


def test_the_report_names_who_was_left_out_and_each_outcome_and_keeps_titles_as_text(twelve):
    page = (twelve[1] / "report.html").read_text()
    text = visible_text(page)
    assert "Yes: a change towards riskier scores went with more reoffending." in text
    assert "left out (hidden, as it rests on too few people): 13. Tiny." in text
    assert f"pooled (too little true change for a ratio of its own): 1. {TITLE} 0." in text
    assert "general, kind 7" in text and "different event types" in text
    assert "<script>" not in page and "<b>s" not in page
    assert f"'{SCALE}," in (twelve[1] / "tables/pooled.csv").read_text().replace('"', "")
    with zipfile.ZipFile(twelve[1] / "report.docx") as word:
        assert b"13. Tiny" in word.read("word/document.xml")


def test_a_protective_scale_that_goes_with_more_reoffending_is_the_wrong_way_round(made, tmp_path):
    folders = [made(at, scale={"higher_is_riskier": False}) for at in range(6)]
    said = command("pool", *folders, "--out", tmp_path / "out", "--no-prefect").out
    assert said.count("The wrong way round") == 2 and "Yes" not in said


def test_rules_are_ranked_by_their_differences_and_one_rule_gives_the_hazard_ratio(made):
    fits = [
        {"first": 9, "latest": 0, "weighted": 1, "filtered": 2},
        {"first": 12, "latest": 0, "weighted": 1, "filtered": 2},
        {"first": 9, "latest": 8, "weighted": 0},
        {"first": 0, "latest": 0, "weighted": 0},
    ]
    pooled = reassess.pool([made(at, bics=own) for at, own in enumerate(fits)]).pooled
    ratio = pooled.set_index("estimate").loc["hazard_ratio"]
    assert (ratio["subject"], ratio["agencies"]) == ("weighted", 4)
    rules = pooled.query("estimate == 'bic_behind'").set_index("subject")
    assert rules[["value", "led", "agencies"]].T.to_dict("list") == {
        "weighted": [0, 1, 3],
        "latest": [2, 2, 3],
        "filtered": [1, 0, 2],
        "first": [28 / 3, 0, 3],
    }
    # The differences are −1, −1 and 8: an SE of 3, and t on two degrees of freedom.
    assert rules.at["latest", "high"] == pytest.approx(2 + 3 * 4.302653)


@pytest.mark.parametrize(
    ("unlike", "why"),
    [
        ({"scale": {"max": 24}}, "0 to 26, higher is riskier, against 0 to 24"),
        ({"scale": {"higher_is_riskier": False}}, "against 0 to 26, lower is riskier"),
        ({"horizon_days": 730}, "horizon_days: 365 against 730"),
        ({"norms_days": 730}, "'r.csv': 365 against 730"),
        ({"title": f"{TITLE} 0", "subset": {"region": ["North"]}}, "overlapping parts"),
        ({"at": 0, "title": "Again", "seed": 2, "bics": {"first": 0}}, "the same people"),
    ],
)
def test_runs_that_cannot_be_pooled_are_refused_by_name(made, tmp_path, unlike, why):
    folders = [made(0), made(**{"at": 1} | unlike)]
    ended = command("pool", *folders, "--out", tmp_path / "out", "--no-prefect")
    assert ended.code == 2 and why in ended.err
    assert all(str(folder) in ended.err for folder in folders)
    assert not (tmp_path / "out").exists()


def edit(folder, name, change):
    path = folder / "tables" / f"{name}.csv"
    change(pd.read_csv(path)).to_csv(path, index=False)


def settle(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["settings"] |= change(manifest["settings"])
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_rates_that_are_off_in_every_agency_never_reassure_even_from_one_decimal(made):
    names = ["expected", "observed", "observed_low", "observed_high", "eo", "eo_low", "eo_high"]
    shared = [
        (0.045, 0.233, 0.192, 0.283, 0.2, 0.2, 0.2),
        (0.048, 0.282, 0.234, 0.339, 0.2, 0.1, 0.2),
        (0.18, 0.238, 0.198, 0.286, 0.8, 0.6, 0.9),
    ]
    folders = [made(at) for at in range(3)]
    for folder, own in zip(folders, shared, strict=True):
        cells = dict(zip(names, own, strict=True))
        edit(folder, "published_norms", lambda table, cells=cells: table.assign(**cells))
    pooling = reassess.pool(folders)
    each = pooling.tables["pooled_agencies"].query("estimate == 'eo' and pooled")
    assert [*each["value"]] == pytest.approx([0.193, 0.168, 0.762], rel=0.02)  # the exact ones
    text = visible_text(render(pooled_report(pooling)))
    assert "cannot be told" in text and "clearly too low in 3 of 3" in text
    assert "not clearly off" not in text


def test_official_levels_pool_at_one_horizon_among_runs_that_list_the_same(made):
    folders = [made(at) for at in range(5)]
    for folder, levels in zip(folders, ["LMH", "ab", "AB", "AB"], strict=False):
        settle(folder, lambda _, levels=levels: {"official": {"levels": [*levels]}})
        for name in ("first_score_auc", "published_norms"):
            edit(folder, name, lambda table: pd.concat([table, table.assign(scale="final_level")]))
    edit(folders[3], "first_score_auc", lambda table: table.assign(horizon_days=[730, 1095] * 2))
    pooling = reassess.pool(folders)
    rows = pooling.pooled.query("scale == 'final_level'").set_index("estimate")
    assert rows["agencies"].to_dict() == {"auc": 2, "eo": 3}
    same = reassess.pool(folders[1:3]).pooled.query("scale == @SCALE and estimate == 'auc'")
    assert rows.at["auc", "value"] == same["value"].item()
    text = visible_text(render(pooled_report(pooling)))
    assert "left out (it lists other official levels: L, M, H): 1. " in text
    assert "left out (it lists no official levels): 5. " in text


def test_a_retired_scale_never_leads_even_where_only_it_can_be_pooled(made):
    folders = [made(at) for at in range(3)]
    for folder in folders:
        settle(folder, lambda own: {"scales": {"old": own["scales"][SCALE]} | own["scales"]})
        edit(folder, "scores", lambda t: pd.concat([t, t.assign(scale="old", retired=100)]))
        edit(folder, "analysed", lambda t: pd.concat([t, t.assign(scale="old", events=4445)]))
        edit(folder, "change_effects", lambda t: t.assign(scale="old"))
    document = pooled_report(reassess.pool(folders))
    assert all(SCALE in repr(answer) for answer in document.answers.values())
    text = visible_text(render(document))
    assert "Scale old" in text and "4,445" not in text


def test_separate_regions_of_one_agency_pool(made):
    regions = [made(at, title="One", subset={"region": [name]}) for at, name in enumerate("NS")]
    pooling = reassess.pool(regions)
    assert [agency.name for agency in pooling.agencies] == ["1. One, N", "2. One, S"]
    assert not any("same title" in warning for warning in pooling.warnings)


def test_a_copy_a_lone_run_and_a_damaged_folder_are_refused(made, tmp_path):
    one, other = made(0), made(1)
    copy = shutil.copytree(one, tmp_path / "copy")
    for folders in ([one, other, one], [one, other, copy]):
        with pytest.raises(reassess.InputError, match="are the same run"):
            reassess.pool(folders)
    with pytest.raises(reassess.InputError, match="two or more"):
        reassess.pool(one)
    (copy / "manifest.json").write_text("{}")
    with pytest.raises(reassess.InputError, match="copy is not a run folder"):
        reassess.pool([other, copy])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";"),
        lambda text: f"Our models\n{text}",
        lambda text: text.replace("scale", "Scale"),
        lambda text: "scale,coef\nx,y\n",
    ],
    ids=["semicolons", "title", "heading", "number"],
)
def test_a_table_that_was_saved_otherwise_is_named_and_drops_no_agency(made, saved):
    folders = [made(at) for at in range(3)]
    table = folders[0] / "tables/models.csv"
    table.write_text(saved(table.read_text()))
    with pytest.raises(reassess.InputError, match=r"models\.csv is not as `reassess run` wrote"):
        reassess.pool(folders)


def stored(root, version):
    with zipfile.ZipFile(REFERENCE / f"format-{version}.zip") as packed:
        packed.extractall(root / str(version))
    (folder,) = root.glob(f"{version}/agency/runs/2*")
    shutil.rmtree(folder / "restricted")
    return folder


def test_stored_folders_pool_for_what_they_hold(made, tmp_path):
    folders = [stored(tmp_path, version) for version in (1, 2)]
    pooling = reassess.pool(folders)
    rows = pooling.pooled.query("outcome == 'any'").set_index("estimate")
    assert rows.at["hazard_ratio", "agencies"] == 2
    assert rows.at["real_change", "reason"] == "fewer than two runs have it"
    assert any("earlier release" in warning for warning in pooling.warnings)
    with pytest.raises(reassess.InputError, match=r"run\d.* has no scale in common"):
        reassess.pool([*folders, made(0)])


@pytest.mark.slow
def test_the_flow_writes_the_same_table_and_refuses_alike(twelve, tmp_path):
    folders, direct = twelve
    pool = partial(processes.reassess, tmp_path / "home", "pool", *folders, "--out")
    code, said = pool(tmp_path / "out")
    assert code == 0, said
    tables = [(out / "tables/pooled.csv").read_text() for out in (direct, tmp_path / "out")]
    assert tables[0] == tables[1]
    code, said = pool(direct)
    assert code == 2 and "already exists" in said and "Traceback" not in said
