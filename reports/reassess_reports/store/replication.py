"""The folder with which a reviewer checks the Cox models in R."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import pandas as pd

from reassess_reports.store.files import open_private, write_private_tables
from reassess_reports.store.staging import check_free, staged

_NOTICE = """\
RESTRICTED. The rows are about individual people, and the estimates have had no disclosure control.
Give this folder only to someone who may see the records.

Run: Rscript replicate.R

It refits each imputation rule and each step of each combined model with R's survival package, and
fails if the people, events, coefficients, standard errors, log-likelihood, AIC or BIC differ.
Before a combined model's last step, only a new term that has one hazard ratio has its coefficient
compared. The other figures are compared at every step.

It does not check how records became rows, nor concordance, p-values, confidence intervals,
likelihood-ratio tests, the bootstrap, items, the risk model or the analyses of change.

rows-N.csv      days at risk, as (start, stop] since the episode began
columns.csv     the term behind each of the columns x1, x2 and so on
models.csv      each model's rows and columns
estimates.csv   the figures that reassess gave
not_fitted.csv  the models that reassess could not fit, and why
"""


def write_replication(tables: Iterable[tuple[str, pd.DataFrame]], folder: Path) -> None:
    """The script is the same for every study: all that a user wrote stays in the tables."""
    check_free(folder := folder.absolute())
    script = files(__package__).joinpath("replicate.R").read_text(encoding="utf-8")
    with staged(folder) as stage:
        # Windows makes a folder private only as it is made.
        stage.rmdir()
        stage.mkdir(mode=0o700)
        for name, table in tables:
            write_private_tables({name: table}, stage)
        for name, text in {"README.txt": _NOTICE, "replicate.R": script}.items():
            with open_private(stage / name) as stream:
                stream.write(text)
