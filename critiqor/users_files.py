"""Reading and writing back a file that is the user's, with nothing changed by the way."""

from pathlib import Path

from critiqor.errors import CritiqorError
from critiqor.files import write_atomically


def text_in(path: Path) -> str | None:
    """None if there is no such file."""
    try:
        return path.read_bytes().decode() if path.exists() else None
    except UnicodeDecodeError:
        raise CritiqorError(f"{path} is not UTF-8. Save it as that, then run the command again.") from None


def write_over(path: Path, text: str | None) -> None:
    """None deletes it. A link stays a link, and a file keeps its mode."""
    target = path.resolve()
    if text is None:
        target.unlink(missing_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = target.stat().st_mode if target.exists() else 0o600
    write_atomically(target, text)
    target.chmod(mode)
