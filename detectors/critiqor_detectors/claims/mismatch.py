"""The finding for a reply that does not match a result."""

from critiqor.detector import Cause, Finding, Message, Severity, Step


def mismatch(
    step: Step,
    showed: str,
    reply: Message,
    said: str,
    *,
    severity: Severity,
    summary: str,
    fix: str,
    challenge: str | None = None,
) -> Finding:
    """`showed` follows the call's label in a sentence."""
    return Finding(
        key=reply.id,
        mode="ignoring_tool_outputs",
        severity=severity,
        certainty=0.7 if severity == "medium" else 1,
        summary=summary,
        evidence=[*step.events, reply],
        chain=[
            Cause(step.call, f"The agent called {step.label}."),
            Cause(step.output, f"It {showed}."),
            Cause(reply, f'The reply left that out and said "{said}"'),
        ],
        tool=step.tool,
        fix=fix,
        challenge=challenge,
    )
