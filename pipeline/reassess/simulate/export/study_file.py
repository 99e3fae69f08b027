"""The study file that reads a synthetic export."""

import json
from collections.abc import Mapping

import pandas as pd

from reassess.simulate.export.forms import ACUTE_ITEMS, EXTRA_TOP, STABLE_ITEMS
from reassess.simulate.export.official import LEVELS
from reassess.simulate.export.world import ExportWorld
from reassess.simulate.output import EXTRACT_DATE, outcomes_text

_PEOPLE = f"""\
title = "Synthetic agency"

[data]
extract_date = {EXTRACT_DATE}

[data.people]
path = "clients.csv"
columns = {{ person_id = "Client No", birth_date = "Birth Date" }}

[data.supervision]
path = "orders.csv"
columns.person_id = "Client No"
columns.start = "Start Date"
columns.end = "End Date"
columns.officer = "Officer"
columns.office = "Office"
"""
_FORM = """\
[[data.assessments]]
path = "{}.csv"
columns = {{ person_id = "Client No", date = "Assessed On", rater = "Assessed By"{} }}
"""
_LEVELS = ', calculated_level = "Calculated Level", final_level = "Final Level"'
_NORMS = """\
[[norms]]  # invented, like everything here
scale = "{}"
outcome = "{}"
path = "invented_{}_norms.csv"
horizon_days = 1095
"""
_CHARGES = """\
[[data.events]]
path = "charges.csv"
columns.person_id = "Client No"
columns.date = ["Offence Date", "Charge Date"]
columns.type = "Offence Category"
columns.disposition = "Disposition"
"""
_VIOLATIONS = """\
[[data.events]]
path = "violations.csv"
event_type = "violation"
columns = { person_id = "Client No", date = "Violation Date" }
"""
_DEATHS = """\
[[data.events]]
path = "clients.csv"
event_type = "death"
columns = { person_id = "Client No", date = "Death Date" }
"""
_CUSTODY = """\
[data.custody]
path = "custody.csv"
columns = { person_id = "Client No", start = "Admitted", end = "Released" }
"""
_PROGRAMMES = """\
[data.periods.programme]
path = "programmes.csv"
columns = { person_id = "Client No", start = "Programme Start", end = "Programme End" }
"""
_SCALES = f"""\
[scales.stable]
column = "Stable Total"
min = 0
max = 26
cutoff = 12
items = {json.dumps(STABLE_ITEMS)}
item_min = 0
item_max = 2

[scales.acute]
column = "Acute Total"
min = 0
max = 21
expires_days = {{expiry}}
items = {json.dumps(ACUTE_ITEMS)}
item_min = 0
item_max = 3

[scales.static]
column = "Static Total"
min = -3
max = 12
static = true
"""
_EXTRA = f"""\
[scales.extra]
column = "Extra Total"
min = 0
max = {EXTRA_TOP}
"""
_ANALYSIS = """\
[analysis]
covariates = ["static", "age"]
groups = ["Gender", "Ethnicity", "office"]
shareable = ["Gender", "Ethnicity", "office"]
competing = {}
"""


def study_text(world: ExportWorld, files: Mapping[str, pd.DataFrame]) -> str:
    """Names only the files and event types that this cohort has."""
    seen = {*files["charges"]["Offence Category"]} if "charges" in files else set()
    # Events with no offence among them would be refused as a mistaken export.
    deaths = bool(seen) and files["clients"]["Death Date"].notna().any()
    recorded = 'columns.recorded = "Entered On"\n' if world.recorded_column else ""
    sections = [
        (_PEOPLE, True),
        (_FORM.format("stable", _LEVELS * world.official_levels), "stable" in files),
        *((_FORM.format(name, ""), name in files) for name in ("acute", "static")),
        (_CHARGES + recorded, seen),
        (_VIOLATIONS, seen and "violations" in files),
        (_DEATHS, deaths),
        (_CUSTODY, "custody" in files),
        (_PROGRAMMES, "programmes" in files),
        (_SCALES.format(expiry=round(1.5 * world.acute_days)), True),
        (_EXTRA, world.useless_scale),
        (f"[official]\nlevels = {json.dumps(LEVELS)}\n", world.official_levels),
        (outcomes_text(world.rates, seen, violent=("sexual", "violent")), seen),
        (_ANALYSIS.format('["death"]' if deaths else "[]"), True),
        (_NORMS.format("static", "sexual", "static"), "sexual" in seen),
        (_NORMS.format("final_level", "any", "level"), seen and world.official_levels),
    ]
    return "\n".join(text for text, wanted in sections if wanted)
