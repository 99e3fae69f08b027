"""Who started a run, and under which approval. Its folder keeps both."""

import getpass
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from reassess_flows.runs.home import replace_text
from reassess_schema.approval import Approval

_FILE = Path("restricted", "origin.json")


@dataclass(frozen=True)
class Origin:
    by: str = ""
    approval: Approval | None = None
    """Only a scoring that was to stand has one."""

    def write(self, folder: Path) -> None:
        replace_text(folder / _FILE, json.dumps(asdict(self), indent=1))


def origin_of(folder: Path) -> Origin:
    try:
        kept = json.loads((folder / _FILE).read_bytes())
        return Origin(kept["by"], kept["approval"] and Approval(**kept["approval"]))
    except (OSError, ValueError, TypeError, KeyError):
        return Origin()


def account() -> str:
    """The name of whoever is at the terminal."""
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container's user may have no name
        return "an unnamed account"
