"""Whether a run may write shareable files, given those that its study has written before.

Rounding does not protect a person from a reader who has two reports that differ only in them.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow
import pyarrow.parquet

from reassess.ingest.load import Intake
from reassess_reports.disclosure.fingerprints import Fingerprints, of_cohort, of_tables
from reassess_reports.document import Document
from reassess_reports.store.reading import StoredRun
from reassess_schema.errors import InputError

FEW = 10
_FILE = Path("restricted", "fingerprints.parquet")
_TALLIES = b"reassess"


@dataclass(frozen=True, repr=False)
class Clearance:
    """By default a run is shared, and compared with none."""

    fingerprints: Fingerprints | None = None
    too_close: tuple[Path, ...] = ()
    """The shared runs from which this one differs in only a few people."""
    unreadable: tuple[Path, ...] = ()
    for_staff: tuple[str, ...] = ()
    """Warnings for the staff report. A run that is not shared gives them nowhere else, since
    which ones it has could tell what changed."""

    @property
    def shares(self) -> bool:
        return not self.too_close

    @property
    def notices(self) -> list[str]:
        """These may be shown anywhere."""
        unchecked = [
            f"{folder} cannot be read, so this run may differ from it in only a few people. Check "
            "before you share both."
            for folder in self.unreadable
        ]
        withheld = (
            "No shareable files were written: this run differs from an earlier one in so few "
            "people that the two together could reveal their records. The shareable files in "
            f"{' and '.join(map(str, self.too_close))} stand. This run's answers, and any other "
            "warnings, are in its restricted report only."
        )
        return unchecked if self.shares else [withheld]

    def staff_copy(self, document: Document) -> Document:
        warnings = list(dict.fromkeys([*self.for_staff, *document.warnings]))
        return replace(document, scope=" ".join([document.scope, *self.notices]), warnings=warnings)

    def write(self, folder: Path) -> None:
        """A run that shared nothing is never compared with, so it keeps nothing."""
        if self.fingerprints and self.shares:
            table = pyarrow.Table.from_pandas(self.fingerprints.people, preserve_index=False)
            tallies = {_TALLIES: json.dumps(self.fingerprints.tallies)}
            (path := folder / _FILE).touch(mode=0o600, exist_ok=False)
            pyarrow.parquet.write_table(
                table.replace_schema_metadata(tallies), str(path), use_dictionary=False
            )


def unshared(title: str) -> Document:
    """What stands in for the shareable report wherever its answers would be shown."""
    return Document(title, None, "This run's answers are for staff only.", {}, [], [])


def check_clearance(intake: Intake, earlier: Iterable[Path]) -> Clearance:
    fingerprints = of_cohort(intake.cohort)
    with_rows = replace(fingerprints, tallies={**fingerprints.tallies, **intake.rows})
    too_close, unreadable = [], []
    for folder in earlier:
        try:
            if _is_close(with_rows, StoredRun.open(folder)):
                too_close.append(folder)
        except (InputError, OSError, ValueError, LookupError, TypeError, pyarrow.ArrowException):
            unreadable.append(folder)  # damage must not stop a study sharing for ever
    return Clearance(fingerprints, tuple(too_close), tuple(unreadable))


def _is_close(fingerprints: Fingerprints, run: StoredRun) -> bool:
    if not run.manifest["shared"]:
        return False
    if (path := run.folder / _FILE).exists():
        # Most earlier runs are ruled out by their size, which the file's footer gives.
        size = pyarrow.parquet.read_metadata(str(path)).num_rows
        if abs(size - len(fingerprints.people)) > FEW:
            return False
        table = pyarrow.parquet.read_table(str(path))
        then = Fingerprints(table.to_pandas(), json.loads(table.schema.metadata[_TALLIES]))
    else:
        tables = map(run.about, ("episodes", "timeline", "assessments"))
        then = Fingerprints(of_tables(*tables), run.input["rows"])
    return 0 < fingerprints.people_differing(then) <= FEW
