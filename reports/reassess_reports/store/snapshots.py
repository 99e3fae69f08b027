"""A run's snapshot of what it analysed, which is kept in `restricted/`."""

from pathlib import Path

import pyarrow
import pyarrow.parquet

from reassess.ingest.extracts.snapshot import Facts, Snapshot

_FILE = Path("restricted", "snapshot.parquet")
_FACTS = b"reassess"


def write_snapshot(snapshot: Snapshot, folder: Path) -> None:
    table = pyarrow.Table.from_pandas(snapshot.episodes, preserve_index=False)
    facts = {_FACTS: snapshot.facts.model_dump_json().encode()}
    (path := folder / _FILE).touch(mode=0o600, exist_ok=False)
    pyarrow.parquet.write_table(
        table.replace_schema_metadata(table.schema.metadata | facts), str(path)
    )


def read_snapshot(folder: Path) -> Snapshot | None:
    """None if the run has none, or it is damaged."""
    try:
        table = pyarrow.parquet.read_table(str(folder / _FILE))
        return Snapshot(Facts.model_validate_json(table.schema.metadata[_FACTS]), table.to_pandas())
    except (OSError, ValueError, KeyError, TypeError, pyarrow.ArrowException):
        return None
