"""Tells masked values apart by a hash whose key stays with the user, so that no guess can be checked."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

TAG_LENGTH = 8
KEY_BYTES = 32


def tag(secret: str) -> str:
    """Letters only: with digits it would pass for an id, which detectors try to trace."""
    digest = keyed_digest(secret.encode("utf-8", "replace"))
    return "".join(chr(ord("a") + byte % 26) for byte in digest[:TAG_LENGTH])


def keyed_digest(data: bytes) -> bytes:
    return hmac.digest(_key(), data, "sha256")


@cache
def _key() -> bytes:
    """Where none can be kept, one that lasts as long as the process."""
    fresh = secrets.token_bytes(KEY_BYTES)
    with suppress(OSError, RuntimeError):
        path = _key_path()
        if not path.exists():
            _create(path, fresh)
        if len(kept := path.read_bytes()) == KEY_BYTES:
            return kept
    return fresh


def _key_path() -> Path:
    """Away from the runs, which people share. The same on every system, for observers to find."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(os.environ.get("CRITIQOR_HOME") or Path(state, "critiqor"), "masking-v1.key")


def _create(path: Path, key: bytes) -> None:
    """Of processes that race, the first wins, and none sees half a key."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft, suppress(FileExistsError):
        draft.write(key)
        os.link(draft.name, path)
