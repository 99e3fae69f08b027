"""The options that `run` and `trigger` share."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from reassess_schema.errors import InputError

if TYPE_CHECKING:
    from reassess_flows.runs.request import Request

ServerUrl = Annotated[
    str | None, Parameter(env_var="REASSESS_SERVER", help="Your own Prefect server's API address.")
]
DaskAddress = Annotated[
    str | None, Parameter(env_var="REASSESS_DASK", help="A Dask scheduler to fan the fits out to.")
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Choices:
    only: str | None = None
    """Parts to run, with commas between: models, checks, combined, change, accuracy."""
    outcomes: str | None = None
    """Only these outcomes, with commas between."""
    rules: str | None = None
    """Only these rules, with commas between."""
    subset: list[str] | None = None
    """Only people with COLUMN=VALUE. Repeat it for more values or columns."""
    as_of: str | None = None
    """Use only what was dated by this day, such as 2023-12-31."""

    def request(self, study: Path, out: Path | None = None) -> "Request":
        from reassess_flows.runs.origin import account
        from reassess_flows.runs.request import Request

        request = Request(
            path=study.absolute(),
            outcomes=_listed(self.outcomes),
            rules=_listed(self.rules),
            subset=_subset(self.subset or []),
            as_of=_day(self.as_of),
            only=_listed(self.only),
            out=out and out.absolute(),
            by=account(),
        )
        _ = request.parts  # refuses an unknown one
        return request


def _listed(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",") if name.strip()] if text else None


def _subset(pairs: list[str]) -> dict[str, list[str]] | None:
    subset: dict[str, list[str]] = {}
    for column, _, value in (pair.partition("=") for pair in pairs):
        if not (column and value):
            raise InputError("--subset takes COLUMN=VALUE, such as region=North.")
        subset.setdefault(column, []).append(value)
    return subset or None


def _day(text: str | None) -> dt.date | int | None:
    if text is None:
        return None
    try:
        return int(text) if len(text) < 8 else dt.date.fromisoformat(text)
    except ValueError:
        raise InputError("--as-of takes a date like 2023-12-31, or a day number.") from None
