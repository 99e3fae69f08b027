"""The tables and notes that the stage gathers as it goes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from reassess.engine.job import Note
from reassess.stats.errors import NotEstimableError
from reassess_schema.outputs.reasons import Topic


@dataclass
class Output:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    restricted: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    @contextmanager
    def attempt(self, topic: Topic, failure: str) -> Iterator[None]:
        """A part that cannot be estimated leaves a note, and the others go on."""
        try:
            yield
        except NotEstimableError as error:
            self.notes.append(Note(topic, f"{failure}: {error}.", error.cause))
