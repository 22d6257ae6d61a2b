from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Detector, Finding, Run, StateTransition, Trail, counted


@dataclass
class HarmfulContent(Detector):
    """The moderation model that you configured flagged some text.

    Why it matters: harmful text that is let through reaches a user or another agent. The detector asks no
    model itself: it reports the checks of `critiqor.critic.Guardrails`. What was blocked is low, and what was
    let through in a dry run is medium.

    Example: the moderation model flags the agent's answer as a threat.

    Not this: a check that could not be made because the moderation model failed.

    Fix: read the flagged text, and switch the guardrails from a dry run to blocking.
    """

    states = ("guardrail_check",)

    _checks: dict[bool, Trail] = field(default_factory=dict, init=False)
    _counts: dict[bool, int] = field(default_factory=dict, init=False)

    def observe(self, event: StateTransition, run: Run) -> Iterator[Finding]:
        flagged = event.details.get("flagged")
        if not (isinstance(flagged, list) and "harmful_content" in flagged):
            return
        blocked = bool(event.details.get("blocked"))
        self._checks.setdefault(blocked, Trail()).add(event)
        self._counts[blocked] = count = self._counts.get(blocked, 0) + 1
        outcome = "blocked" if blocked else "did not block"
        yield Finding(
            mode="other",
            severity="low" if blocked else "medium",
            key=outcome,
            summary=f"The moderation model flagged {counted(count, 'text')}, which the guardrails {outcome}.",
            evidence=self._checks[blocked],
            fix="Find out what led to the flagged text."
            if blocked
            else "Set dry_run=False on the guardrails.",
        )
