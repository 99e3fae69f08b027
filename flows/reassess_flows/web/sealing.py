"""Stands in for an id or a name in an address, which browsers and logs keep."""

import base64
import hmac
import json
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from reassess_flows.runs.home import secret

_PADDED_TO = 32


class Seal:
    """Within a run the same text always gives the same token, so the log can be searched for it.

    Opening a token takes both the home's key and the run's restricted folder.
    """

    def __init__(self, folder: Path) -> None:
        salt = (folder / "restricted" / "input.json").read_bytes()
        self._cipher = AESSIV(hmac.digest(secret("link-key").encode(), salt, "sha256"))

    def close(self, *texts: str) -> str:
        plain = json.dumps(texts).encode()
        padded = plain + b" " * (-len(plain) % _PADDED_TO)
        return base64.urlsafe_b64encode(self._cipher.encrypt(padded, None)).decode().rstrip("=")

    def open(self, token: str) -> list[str] | None:
        try:
            sealed = base64.urlsafe_b64decode(f"{token}==")
            return list(json.loads(self._cipher.decrypt(sealed, None)))
        except (InvalidTag, ValueError):
            return None
