"""Cron lines, read by the release of croniter that Prefect's scheduler holds a copy of."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, CroniterError, croniter

_EXAMPLE = 'For example, "0 6 * * 1" is Mondays at six'
_FIELDS = "five fields (minute 0-59, hour 0-23, day 1-31, month 1-12, weekday 0-7)"


def next_times(
    line: str, timezone: str, count: int = 3, after: datetime | None = None
) -> list[datetime]:
    """Raises ValueError, with the remedy, for a line that is malformed or never fires."""
    # Prefect would take a sixth field for seconds, where other schedulers put seconds first.
    if len(fields := line.lower().split()) != 5 and not line.startswith("@"):
        raise ValueError(f"needs {_FIELDS} and has {len(fields)}. {_EXAMPLE}")
    if "r" in fields:
        raise ValueError(f"asks for a random time, which the scheduler refuses. {_EXAMPLE}")
    zone = ZoneInfo(timezone)
    start = (after or datetime.now(UTC)).astimezone(zone).replace(tzinfo=None)
    times: set[datetime] = set()
    try:
        # Prefect counts in the clock's time, and moves an hour that the clocks skip to the next.
        clock = croniter(line, start)
        while len(times) < count:
            times.add(clock.get_next(datetime).replace(tzinfo=zone).astimezone(UTC))
    except CroniterBadDateError:
        raise ValueError("never fires. Check its day, month and weekday") from None
    except CroniterError:
        raise ValueError(f"is not {_FIELDS} as the scheduler reads them. {_EXAMPLE}") from None
    return [time.astimezone(zone) for time in sorted(times)]
