"""The tables, as the report's sections ask for them."""

from dataclasses import replace

from reassess.engine.evidence import Evidence
from reassess.engine.rows import Row
from reassess_reports.disclosure import ProtectedTables
from reassess_schema.outputs.spec import known

__all__ = ["Row", "View"]


class View(Evidence):
    """It reads as a judge does, and knows what a report is about and in what order."""

    @property
    def exact(self) -> bool:
        """Whether these are the restricted figures, which no disclosure control has touched."""
        return not isinstance(self.tables, ProtectedTables)

    def notes(self, *topics: str) -> list[str]:
        """Each names the scales and outcomes that it is about, if this view covers others too.

        A scale's own notes belong to each of its outcomes.
        """
        about: dict[str, dict[str, None]] = {}
        for row in replace(self, outcome="").rows("notes"):
            if row["topic"] in topics and (not self.outcome or row.outcome in (self.outcome, None)):
                scale = row.scale if len(self.study.scales) > 1 and not self.scale else None
                outcome = row.outcome if len(self.study.modelled) > 1 and not self.outcome else None
                where = ", ".join(filter(None, [scale, outcome]))
                about.setdefault(row["note"], {})[where] = None
        return [
            note if "" in places else f"{note.removesuffix('.')} ({'; '.join(places)})."
            for note, places in about.items()
        ]

    def by_scale(self) -> list["View"]:
        """Retired scales come last."""
        views = (replace(self, scale=scale, outcome="") for scale in self.study.dynamic_scales)
        return sorted(views, key=lambda view: view.retired)

    @property
    def retired(self) -> bool:
        return self.row("scores").has("retired")

    def by_pair(self) -> list["View"]:
        return [replace(view, outcome=o) for view in self.by_scale() for o in self.study.modelled]

    def by_outcome(self) -> list["View"]:
        return [replace(self, scale="", outcome=outcome) for outcome in self.study.modelled]

    def by_every_pair(self) -> list["View"]:
        """With the static scales too, after the others."""
        static = [name for name, scale in self.study.scales.items() if scale.static]
        return [*self.by_pair(), *(replace(v, scale=s) for s in static for v in self.by_outcome())]

    @property
    def lead(self) -> "View":
        """What page one is about: the study's first outcome, and its first scale in use."""
        views = self.by_pair() or self.by_scale()
        return next((view for view in views if known(view.row("scores")["sd"])), views[0])

    @property
    def of_outcome(self) -> "View":
        return replace(self, scale="")

    def of(self, row: Row) -> "View":
        """The scale and outcome that a row is about."""
        scale, outcome = (row.cells.get(key) or "" for key in ("scale", "outcome"))
        return replace(self, scale=scale, outcome=outcome)

    @property
    def title(self) -> str:
        """What heads its line of a table."""
        return ", ".join(filter(None, [self.scale, self.outcome]))

    @property
    def name(self) -> str:
        """The scale, as a sentence names it."""
        if self.scale in self.study.level_scales:
            return f"the {self.scale.replace('_', ' ')}"
        return f"“{self.scale}”"
