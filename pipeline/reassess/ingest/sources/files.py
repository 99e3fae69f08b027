"""Files of every kind that is read, and the ways they can be wrong."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from python_calamine import PasswordError

from reassess.ingest.limits import check_size
from reassess.ingest.sources.delimited import read_delimited
from reassess.ingest.sources.sheet import Sheet
from reassess.ingest.sources.statistical import read_statistical
from reassess.ingest.sources.workbooks import read_workbook
from reassess_schema.errors import InputError, SourceUnavailableError
from reassess_schema.study.sources import Source

_OLE = b"\xd0\xcf\x11\xe0"
_SIGNATURES: dict[str, tuple[bytes, ...]] = {
    ".xlsx": (b"PK\x03\x04",),
    ".xls": (_OLE,),
    ".sav": (b"$FL2", b"$FL3"),
    ".dta": (b"<stata_dta>", *(bytes([v, order, 1]) for v in range(104, 116) for order in (1, 2))),
    ".sas7bdat": (bytes(12) + b"\xc2\xea\x81\x60",),
    ".xpt": (b"HEADER RECORD*",),
    ".parquet": (b"PAR1",),
    ".html": (b"<html", b"<HTML", b"<!DOCTYPE", b"<!doctype", b"<table", b"<?xml"),
    ".pdf": (b"%PDF",),
    ".gz": (b"\x1f\x8b",),
}
_SAME_AS = {".tsv": ".csv", ".txt": ".csv", ".tab": ".csv", ".xlsm": ".xlsx", ".zsav": ".sav"}


def read_bytes(path: Path, label: str) -> bytes:
    try:
        before = path.stat()
        if not path.is_file():
            raise InputError(f"{label} is not a file. Name the file itself in the study file.")
        check_size(label, size=before.st_size)
        if _kind(path.name) == ".csv":
            _check_lines(path, label)
        content = path.read_bytes()
        after = path.stat()
    except OSError as error:
        raise SourceUnavailableError(
            f"{label}: {error.strerror}. Paths are relative to the study file."
        ) from None
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise SourceUnavailableError(f"{label} is still being written. Try again when it is whole.")
    return content


def _check_lines(path: Path, label: str) -> None:
    """Counts a text file's rows a block at a time, so that too many never reach memory."""
    feeds = returns = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
            check_size(label, rows=max(feeds, returns) - 1)


def _kind(name: str) -> str:
    suffix = Path(name).suffix.lower()
    return _SAME_AS.get(suffix, suffix)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_file(label: str, content: bytes, source: Source) -> Sheet:
    kind = _kind(source.path or label)
    if kind not in _READERS:
        raise InputError(
            f"{label} is not a kind of file that is read: {', '.join(_READERS)}. A database, such "
            "as SQLite, is named with url_env and table in the study file."
        )
    _check_content(label, content, kind)
    try:
        return _READERS[kind](label, content, source)
    except (InputError, MemoryError, ImportError):
        raise
    except PasswordError:
        raise _locked(label) from None
    except Exception:  # each library has errors of its own, and they may quote cells
        raise _damaged(label) from None


def _check_content(label: str, content: bytes, kind: str) -> None:
    if not content:
        raise SourceUnavailableError(f"{label} is empty. Export it again.")
    office_lock = content.startswith(_OLE) and "EncryptedPackage".encode("utf-16-le") in content
    parquet_lock = content.startswith(b"PARE") and content.endswith(b"PARE")
    if office_lock or parquet_lock or content[8:20] == b"ENCRYPTEDSAV":
        raise _locked(label)
    actual = next((k for k, starts in _SIGNATURES.items() if content.startswith(starts)), ".csv")
    if actual != kind:
        looks = "plain text or damaged" if actual == ".csv" else f"a {actual} file"
        raise InputError(
            f"{label} is not what its extension says: it is {looks}. Rename it or export it again."
        )
    # A transport file does not count its rows, but is made of 80-byte records.
    if kind == ".xpt" and len(content) % 80:
        raise _damaged(label)


def _damaged(label: str) -> InputError:
    return InputError(f"{label} is damaged or cut off. Export it again.")


def _locked(label: str) -> InputError:
    return InputError(f"{label} is password-protected. Save a copy without the password.")


def _read_parquet(label: str, content: bytes, source: Source) -> Sheet:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(
        pyarrow.BufferReader(content), coerce_int96_timestamp_unit="ms"
    )
    check_size(label, rows=file.metadata.num_rows, columns=file.metadata.num_columns)
    # Integers with gaps would otherwise become floats, and long ids would lose digits.
    frame = file.read().to_pandas(integer_object_nulls=True, ignore_metadata=True)
    nested = [field.name for field in file.schema_arrow if field.type.num_fields]
    # Most writers turn every zone into UTC.
    utc = [f.name for f in file.schema_arrow if getattr(f.type, "tz", None) in ("UTC", "+00:00")]
    return Sheet.from_frame(label, frame.drop(columns=nested), source, zone_unknown=utc)


_READERS: dict[str, Callable[[str, bytes, Source], Sheet]] = {
    ".csv": read_delimited,
    ".xlsx": read_workbook,
    ".xls": read_workbook,
    ".sav": partial(read_statistical, "read_sav"),
    ".dta": partial(read_statistical, "read_dta"),
    ".sas7bdat": partial(read_statistical, "read_sas7bdat"),
    ".xpt": partial(read_statistical, "read_xport"),
    ".parquet": _read_parquet,
}
