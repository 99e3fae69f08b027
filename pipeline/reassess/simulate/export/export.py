"""Puts an export together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reassess.simulate.export import forms, official, records
from reassess.simulate.export.lives import draw_lives
from reassess.simulate.export.offending import live
from reassess.simulate.export.officers import draw_officers
from reassess.simulate.export.study_file import study_text
from reassess.simulate.export.truth import Truth
from reassess.simulate.export.world import ExportWorld
from reassess.simulate.output import SyntheticRecords
from reassess_schema.study.sources import TABLES


@dataclass(frozen=True, repr=False)
class Export(SyntheticRecords):
    files: dict[str, pd.DataFrame]
    """Each file's rows, by its name without `.csv`. A file with no rows is left out."""
    truth: Truth
    study_text: str

    def _tables(self) -> dict[str, pd.DataFrame]:
        return self.files | official.invented_norms()

    @property
    def study(self) -> dict[str, Any]:
        """Without the norms, which are read from files. The study that `save` writes has them."""
        return {key: value for key, value in super().study.items() if key != "norms"}

    @property
    def frames(self) -> dict[str, Any]:
        """The files, arranged for `reassess.analyse(export.study, **export.frames)`."""
        data = self.study["data"]
        return {table: self._frames_for(data[table]) for table in TABLES if table in data}

    def _frames_for(self, sources: Any) -> Any:
        if isinstance(sources, list):
            return [self._frames_for(source) for source in sources]
        if "path" in sources:
            return self.files[Path(sources["path"]).stem]
        return {name: self._frames_for(source) for name, source in sources.items()}


def simulate_export(people: int, world: ExportWorld | None = None, seed: int = 1) -> Export:
    """A synthetic agency's raw records, a study file for them, and the truth.

    Each part has its own random stream. Worlds that differ only in how forms are filled or
    charges are recorded therefore have, for one seed, the same people and the same offences.
    """
    world = world or ExportWorld()
    streams = iter(np.random.default_rng(seed).spawn(8))
    lives = draw_lives(people, world, next(streams))
    history = live(lives, next(streams))
    officers = draw_officers(lives, next(streams))
    offences = records.offences(lives, history, next(streams))
    files = {
        "clients": records.clients(lives),
        "orders": records.orders(lives, history, officers, next(streams)),
        "stable": forms.stable_forms(lives, history, officers, next(streams)),
        "acute": forms.acute_forms(lives, history, officers, next(streams)),
        "static": forms.static_forms(lives, history, officers),
        "charges": records.charges(lives, offences, next(streams)),
        "violations": records.violations(lives, history),
        "custody": records.custody(lives, history),
        "programmes": records.programmes(lives),
    }
    files = {name: table for name, table in files.items() if len(table)}
    return Export(files, Truth(lives, history, offences), study_text(world, files))
