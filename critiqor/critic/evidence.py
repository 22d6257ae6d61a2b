"""Adding the critic's work to the enclosing `monitor()` run, if there is one."""

from typing import Any

from critiqor.events import Event, StateTransition
from critiqor.sdk.recording import current_recording

CRITIC = "critic"
"""The session of the critic's own model calls, and the trigger of whatever the critic sets off."""


def record(event: Event) -> None:
    if recording := current_recording():
        recording.add(event)


def record_state(state: str, **details: Any) -> None:
    record(StateTransition(state=state, details=details))
