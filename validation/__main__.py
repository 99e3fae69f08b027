"""python -m validation [--cohorts N] [STUDY...]"""

import argparse

from validation import (
    accuracy,
    advice,
    change,
    combined,
    comparisons,
    extracts,
    first_events,
    first_scoring,
    monitoring,
    overrides,
    pooling,
    risk,
    small_agencies,
    steps,
    verdicts,
)

STUDIES = change.STUDIES | accuracy.STUDIES | combined.STUDIES | monitoring.STUDIES
STUDIES |= risk.STUDIES | first_events.STUDIES | verdicts.STUDIES | advice.STUDIES
STUDIES |= extracts.STUDIES | small_agencies.STUDIES | comparisons.STUDIES | steps.STUDIES
STUDIES |= overrides.STUDIES | first_scoring.STUDIES | pooling.STUDIES

parser = argparse.ArgumentParser(prog="python -m validation")
parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
parser.add_argument("--cohorts", type=int, default=200)
options = parser.parse_args()
for name in options.studies or STUDIES:
    if name not in STUDIES:
        parser.error(f"no study is called {name}")
    table = STUDIES[name](options.cohorts)
    print(f"\n## {name}, {options.cohorts} cohorts each\n", flush=True)
    print(table.to_string(index=False, float_format="{:.3f}".format), flush=True)
