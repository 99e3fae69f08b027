"""The record that a model may be used for people's risks."""

from dataclasses import dataclass

NOT_APPROVED = "risks not approved"


@dataclass(frozen=True)
class Approval:
    """A model that `[schedule] model` names has only its hash."""

    sha256: str
    """Of the model's file."""
    run: str = ""
    """The name of the folder that the model came from."""
    by: str = ""
    at: str = ""
    """In ISO format and UTC, as is `undone_at`."""
    undone_by: str = ""
    undone_at: str = ""

    @property
    def name(self) -> str:
        return self.sha256[:8]

    def __str__(self) -> str:
        how = f"by {self.by} on {self.at[:10]}" if self.at else "in the study file"
        return f"model {self.name}, approved {how}"
