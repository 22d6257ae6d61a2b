"""Whether the plugin takes the hook that revises a reply. That hook holds back streamed replies."""

from pathlib import Path

from critiqor.settings import Guard


def ask_for_revisions(folder: Path, guard: Guard) -> None:
    """The plugin looks for the mark as it loads: in the run's folder, or in a Gateway beside the spool."""
    mark = folder / "send-back"
    if guard.mode == "on" and guard.send_back:
        mark.touch(mode=0o600)
    else:
        mark.unlink(missing_ok=True)
