"""Cron lines: which are refused, and when the rest fire."""

import random
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from reassess_flows.orchestration.environment import base_environment
from reassess_schema.errors import InputError
from reassess_schema.study import load_study, parse_study
from reassess_schema.study.cron import next_times

STUDY = """\
[data]
people = "people.csv"
[scales.stable]
column = "total"
min = 0
max = 26
[schedule]
timezone = "America/Toronto"
model = "model.json"
"""
BEFORE_THE_CLOCKS_CHANGE = datetime(2025, 3, 7, 12, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("setting", "line", "said"),
    [
        ("cron", "0 0 6 * * *", "five fields .* and has 6"),
        ("score_cron", "0 6 * *", "five fields .* and has 4"),
        ("validate_cron", "@reboot", "five fields"),
        ("cron", "0 6 30 2 *", "never fires"),
        ("cron", "0 6 31 4,6 *", "never fires"),
        ("cron", "0 24 * * *", "hour 0-23"),
        ("cron", "0 6 * * 1,3#2", "as the scheduler reads them"),
        ("cron", "R 6 * * *", "random"),
    ],
)
def test_a_line_that_would_surprise_is_refused(tmp_path, setting, line, said):
    (path := tmp_path / "study.toml").write_text(f'{STUDY}{setting} = "{line}"\n')
    with pytest.raises(InputError, match=f"schedule.{setting} .*{said}"):
        load_study(path)


def test_the_settings_of_a_run_made_with_such_a_line_still_open(tmp_path):
    (path := tmp_path / "study.toml").write_text(STUDY)
    settings = load_study(path).model_dump(mode="json")
    settings["schedule"]["cron"] = "0 0 6 * * *"
    assert parse_study(settings, tmp_path).schedule.cron == "0 0 6 * * *"


def test_the_times_are_in_the_studys_zone():
    times = next_times("0 6 * * *", "America/Toronto", after=BEFORE_THE_CLOCKS_CHANGE)
    assert [f"{time.astimezone(UTC):%d %H}" for time in times] == ["08 11", "09 10", "10 10"]


FIELDS = (
    "0 30 */20 10/25 5-5 50-10 0,45 60 */0 R H",
    "6 2 * 9-17 22-2 */7 1,2,3 24",
    "* * * * 1,15 29 31 L 25-L ? */10 0 15W LW",
    "* * * 2 4,6 jan,jul NOV-FEB */5 0 13",
    "* * * 1 7 mon-fri SAT-SUN 5-7 1-1 */3 1#2 1#1,3#2 L5 ? 1,3#2 5L 1#6 8",
)
ASK_PREFECT = f"""
import asyncio, datetime, sys
from prefect.schedules import Cron
from prefect.server.schemas.schedules import CronSchedule
for line in sys.stdin.read().splitlines():
    try:
        schedule = CronSchedule(cron=Cron(line).cron, timezone="America/Toronto")
        times = asyncio.run(schedule.get_dates(5, {BEFORE_THE_CLOCKS_CHANGE!r}))
        print(*(time.timestamp() for time in times))
    except ValueError:
        print("refused")
"""


def as_we_read(line):
    try:
        times = next_times(line, "America/Toronto", 5, BEFORE_THE_CLOCKS_CHANGE)
    except ValueError:
        return "refused"
    return " ".join(str(time.timestamp()) for time in times)


@pytest.mark.slow
def test_lines_are_refused_and_timed_as_by_prefects_scheduler(tmp_path):
    choose = random.Random(0).choice
    lines = [" ".join(choose(field.split()) for field in FIELDS) for _ in range(2000)]
    lines += ["@daily", "@Weekly", "@yearly", "@reboot", "30 2 * * *", "0 6 * * SAT-SUN"]
    done = subprocess.run(
        [sys.executable, "-c", ASK_PREFECT], input="\n".join(lines),
        env=base_environment(), cwd=tmp_path, capture_output=True, text=True, check=True,
    )  # fmt: skip
    theirs = dict(zip(lines, done.stdout.splitlines(), strict=True))
    assert {line: as_we_read(line) for line in lines} == theirs
    assert 500 < list(theirs.values()).count("refused") < 1500
