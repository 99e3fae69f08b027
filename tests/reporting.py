"""Runs and readers that the report tests share."""

import base64
import html
import re
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np

import reassess
from reassess.engine.tables import ExactTables
from reassess.simulate import World, simulate
from reassess_reports.disclosure import share
from reassess_reports.disclosure.protected import mark_protected
from reassess_reports.render.html import render
from reassess_reports.report import build_report
from reassess_reports.view import View
from support import one_outcome

QUICK = {"bootstrap": 10, "rules": ["first", "latest", "cumulative"]}
HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x$ & \\frac{", "{=1+1}"]


def results_of(people, seed=1, world=None, only=None, **analysis):
    agency = simulate(people, world, seed)
    return reassess.analyse(one_outcome(agency, **QUICK | analysis), only=only, **agency.frames)


@cache
def fast_drift():
    return results_of(3000, world=World(drift=4, hazard_ratio=1.2), covariates=[])


@cache
def no_signal():
    return results_of(1500, world=World(hazard_ratio=1, static_ratio=1))


@cache
def hostile_results():
    """Two scales and three outcomes, with awkward text wherever a user can put it."""
    agency = simulate(1500, World(items=True))
    people, scored, study = agency.frames["people"], agency.frames["assessments"], agency.study
    region = np.resize(np.array(HOSTILE, dtype=object), len(people))
    region[:3] = "MARKER village"
    ids = dict(zip(people["person_id"], "=MARKER" + people["person_id"], strict=True))
    frames = agency.frames | {
        "people": people.assign(region=region),
        "assessments": scored.assign(
            rater="@MARKER " + scored["rater"], strengths=26 - scored["total"]
        ),
    }
    frames = {name: f.assign(person_id=f["person_id"].map(ids)) for name, f in frames.items()}
    study["title"] = "</title><script>alert(2)</script> \x01" + " a long title" * 4
    study["scales"]["=<b>$s$"] = {
        "column": "strengths",
        "min": 0,
        "max": 26,
        "higher_is_riskier": False,
    }
    study["analysis"] |= QUICK | {"rules": ["first", "latest"], "shareable": ["region"]}
    return reassess.analyse(study, **frames)


def shared_of(results):
    return View(share(results.study, results.tables), results.study, parts=results.parts)


def staff_of(results):
    return View(results.tables, results.study, parts=results.parts)


def altered(view, name, **columns):
    """With these columns of one table replaced."""
    tables = {**view.tables, name: view.tables[name].assign(**columns)}
    return replace(view, tables=(ExactTables if view.exact else mark_protected)(tables))


def visible_text(page):
    """With the text inside the figures, and their alternatives."""
    figures = [base64.b64decode(b).decode() for b in re.findall(r"svg\+xml;base64,([^\"]+)", page)]
    alternatives = re.findall(r'alt="([^"]*)"', page)
    markup = re.sub(r"<style.*?</style>", " ", " ".join([page, *figures]), flags=re.S)
    return html.unescape(" ".join([re.sub(r"<[^>]*>", " ", markup), *alternatives]))


def text_of(view):
    return " ".join(visible_text(render(build_report(view))).split())


def shareable_text(folder):
    texts = [
        visible_text((folder / "report.html").read_text()),
        (folder / "manifest.json").read_text(),
    ]
    texts += [path.read_text() for path in folder.glob("tables/*")]
    for name in ("report.docx", "tables.xlsx"):
        with zipfile.ZipFile(folder / name) as packed:
            texts += [
                packed.read(part).decode() for part in packed.namelist() if part.endswith(".xml")
            ]
    return " ".join(texts)
