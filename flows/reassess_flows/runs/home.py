"""The product's own folder: its record of runs, and Prefect's home. Its owner's alone."""

import os
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

T = TypeVar("T")
_RETRIES = 200 if sys.platform == "win32" else 0


def home(*below: str) -> Path:
    root = Path(os.environ.get("REASSESS_HOME") or Path.home() / ".reassess").absolute()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if root.stat().st_mode & 0o077:
        root.chmod(0o700)
    root.joinpath(*below).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root.joinpath(*below)


def when_free(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is being read, or to read one being replaced."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            return action()
        time.sleep(0.05)
    return action()


def replace_text(path: Path, text: str | bytes, mode: int = 0o600) -> None:
    """Writes a file atomically, so that a reader sees the old text or the new, never a part."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with open(draft, "wb", opener=partial(os.open, mode=mode)) as stream:
            stream.write(text.encode() if isinstance(text, str) else text)
            stream.flush()
            os.fsync(stream.fileno())
        when_free(partial(draft.replace, path))
    finally:
        draft.unlink(missing_ok=True)


def credential() -> str:
    """`user:password` for every server that we start."""
    return secret("credential", "reassess:")


def secret(name: str, prefix: str = "") -> str:
    """The line in that file of the home, which is made up if there is none yet."""
    path = home() / name
    with FileLock(home() / f"{name}.lock"):
        line = path.read_text(encoding="utf-8").strip() if path.exists() else ""
        if not line or (prefix and ":" not in line):
            replace_text(path, line := f"{prefix}{secrets.token_urlsafe(32)}")
    return line
