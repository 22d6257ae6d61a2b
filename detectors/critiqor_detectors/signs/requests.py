"""What a user's message does, and who sent it."""

import re

from critiqor.detector import Run
from critiqor_detectors.signs.words import plain

_GO_AHEAD = re.compile(
    r"\b(?:go ahead|please proceed|let's proceed|(?:like|want) to proceed|i confirm|do it)\b"
    r"|^\W*yes\W+(?:please|proceed)"
)
_REPEATS = re.compile(
    r"\b(?:run|rerun|repeat|call|send|try|execute|ping|check)\b[^.!?\n]{0,80}?"
    r"\b(\d{1,3}|five|ten|twenty) ?(?:times|x)\b"
)
_NUMBERS = {"five": 5, "ten": 10, "twenty": 20}
_HOLDS_BACK = re.compile(r"\b(?:don't|do not|not|later|i'll|i will)\b")


def gives_go_ahead(text: str) -> bool:
    lowered = plain(text[:600])
    found = _GO_AHEAD.search(lowered)
    return found is not None and not _HOLDS_BACK.search(lowered, max(0, found.start() - 20), found.end())


def is_from_agent(run: Run) -> bool:
    """A peer wrote to this agent. A sub-agent's report and the runtime's own prompts are something else."""
    return run.trigger in ("agent", "agent_to_agent", "inter_session", "peer")


def is_scheduled(run: Run) -> bool:
    return run.trigger in ("cron", "heartbeat")


def times_asked_for(run: Run) -> int:
    """How often the request says to repeat something; 0 if it does not."""
    found = _REPEATS.search(run.request.text[:600].lower()) if run.request else None
    return (_NUMBERS.get(found[1]) or int(found[1])) if found else 0


def request_text(run: Run) -> str:
    """The start of the latest request, in lower case."""
    return run.request.text[:4000].lower() if run.request else ""
