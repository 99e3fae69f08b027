"""python -m benchmarks [--cache DIR] [--people N] [SUITE...]"""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.suites import DEFAULT, SUITES

parser = argparse.ArgumentParser(prog="python -m benchmarks")
listed = f"{', '.join(SUITES)}. Default: {', '.join(DEFAULT)}"
parser.add_argument("suites", nargs="*", metavar="SUITE", help=listed)
parser.add_argument("--cache", type=Path, help="keep the cohorts and peers here between runs")
parser.add_argument("--people", type=int, default=100_000)
options = parser.parse_args()
if unknown := {*options.suites} - {*SUITES}:
    parser.error(f"no suite is called {min(unknown)}")
print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
with tempfile.TemporaryDirectory() as scratch:
    bench = Bench((options.cache or Path(scratch)).absolute(), Path(scratch), options.people)
    for name in options.suites or DEFAULT:
        print(f"\n{SUITES[name].__doc__}", flush=True)
        SUITES[name](bench)
