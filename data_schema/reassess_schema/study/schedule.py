"""The `[schedule]` section."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator

from reassess_schema.run_kinds import RunKind
from reassess_schema.study.cron import next_times
from reassess_schema.study.settings import Settings

CRON_SETTINGS = {
    RunKind.RUN: "cron",
    RunKind.SCORE: "score_cron",
    RunKind.VALIDATE: "validate_cron",
}


class Schedule(Settings):
    """When `reassess serve` runs the study, and what it does when things go wrong."""

    cron: str | None = None
    """When to run, such as `0 6 * * 1` for Mondays at six. Default: only when triggered."""
    model: str | None = None
    """A [model file](scoring.md) that counts as approved while no `reassess approve` stands."""
    score_cron: str | None = None
    """When to score the caseload, such as `0 6 1 * *` for the first of each month."""
    validate_cron: str | None = None
    """When to validate the model, such as `0 6 15 1 *` for each 15 January."""
    timezone: str | None = None
    """The time zone of the cron lines, such as `America/Toronto`. Needed with any of them."""
    max_row_loss: float = Field(default=0.2, ge=0, le=1)
    """A scheduled run stops if it finds this share fewer rows, people, assessments or events."""
    retries: int = Field(default=3, ge=0, le=100)
    """How often a served run tries again when a source is unavailable."""
    retry_seconds: float = Field(default=60, ge=0)
    """The wait before each new try."""
    settle_seconds: float = Field(default=30, ge=0)
    """A served run reads a file only once it has been left alone this long."""
    notify: str | None = Field(default=None, pattern=r"^[a-z0-9-]+/[a-z0-9-]+$")
    """A Prefect notification block to tell of failures and new warnings, as `block-type/name`."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        try:
            ZoneInfo(zone or "UTC")
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("this is not a time zone name such as Europe/London") from None
        return zone

    def coming(self, kind: RunKind) -> str | None:
        """The next three times in words, or None if that kind of run has no cron line."""
        if not (line := getattr(self, CRON_SETTINGS[kind])):
            return None
        times = (f"{time:%a %Y-%m-%d %H:%M}" for time in next_times(line, self.timezone or "UTC"))
        return f"{', '.join(times)} ({self.timezone})"

    def cron_problems(self) -> Iterator[str]:
        """Apart from validation, as the settings stored with a run must open whatever they hold."""
        for kind, setting in CRON_SETTINGS.items():
            try:
                self.coming(kind)
            except ValueError as error:
                yield f"schedule.{setting} {error}."
