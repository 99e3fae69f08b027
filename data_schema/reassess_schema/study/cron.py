"""Cron lines, read as Prefect's scheduler reads them."""

import re
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_EXAMPLE = '"0 6 * * 1" is Mondays at six'


def next_times(
    line: str, timezone: str, count: int = 3, after: datetime | None = None
) -> list[datetime]:
    """Raises ValueError, with the remedy, for a line that is malformed or never fires."""
    if len(fields := line.split()) != 5:
        raise ValueError(
            f"needs five fields (minute, hour, day, month, weekday) and has {len(fields)}. "
            f"For example, {_EXAMPLE}"
        )
    zone = ZoneInfo(timezone)
    start = (after or datetime.now(UTC)).astimezone(zone).replace(tzinfo=None)
    try:
        # Prefect counts in the clock's time, and moves an hour that the clocks skip to the next.
        on_the_clock = islice(CronSim(_as_prefect_reads(*fields), start), count)
        times = [t.replace(tzinfo=zone).astimezone(UTC).astimezone(zone) for t in on_the_clock]
    except CronSimError as error:
        field = str(error).removeprefix("Bad ")
        raise ValueError(f"has a {field} that never comes. For example, {_EXAMPLE}") from None
    if not times:
        raise ValueError("never fires. Check its day, month and weekday")
    return times


def _as_prefect_reads(minute: str, hour: str, day: str, month: str, weekday: str) -> str:
    if "W" in day.upper() or re.search(r"\dL", weekday.upper()):
        raise ValueError(f"uses W or L in a way that the scheduler lacks. For example, {_EXAMPLE}")
    # With a day and a weekday, either is enough. cronsim wants both if one begins with a star.
    day, weekday = day.replace("*/", "1-31/"), weekday.replace("*/", "0-6/")
    return " ".join([minute, hour, day, month, weekday])
