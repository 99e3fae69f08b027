"""Cron lines: which are refused, and when the rest fire."""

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
BEFORE_THE_CLOCKS_CHANGE = datetime(2025, 3, 7, 12, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("setting", "line", "said"),
    [
        ("cron", "0 0 6 * * *", "five fields .* and has 6"),
        ("score_cron", "0 6 * *", "five fields .* and has 4"),
        ("validate_cron", "@daily", "five fields"),
        ("cron", "0 6 30 2 *", "day-of-month that never comes"),
        ("cron", "0 6 31 4,6 *", "day-of-month that never comes"),
        ("cron", "0 24 * * *", "hour that never comes"),
        ("cron", "0 6 * * 5L", "the scheduler lacks"),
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


LINES = [
    "0 6 * * 1", "30 2 * * *", "*/20 9-17 * * mon-fri", "0 6 29 2 *", "0 6 L * *", "0 6 1,15 * 5",
    "0 6 */10 * 1", "0 6 13 * */3", "0 6 * * 7", "0 6 * * 1#2", "0 6 1 jan,jul *", "0 6 * jul wed",
]  # fmt: skip
ASK_PREFECT = f"""
import asyncio, datetime
from prefect.server.schemas.schedules import CronSchedule
for line in {LINES!r}:
    schedule = CronSchedule(cron=line, timezone="America/Toronto")
    times = asyncio.run(schedule.get_dates(9, {BEFORE_THE_CLOCKS_CHANGE!r}))
    print(*(time.timestamp() for time in times))
"""


@pytest.mark.slow
def test_the_times_are_those_of_prefects_scheduler(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", ASK_PREFECT],
        env=base_environment(), cwd=tmp_path, capture_output=True, text=True, check=True,
    )  # fmt: skip
    for line, theirs in zip(LINES, done.stdout.splitlines(), strict=True):
        ours = next_times(line, "America/Toronto", 9, BEFORE_THE_CLOCKS_CHANGE)
        assert [str(time.timestamp()) for time in ours] == theirs.split(), line
