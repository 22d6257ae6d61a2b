from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Run, Turn, Withdrawal

_KINDS = ("no_reply", "open_plan", "empty_handed")


@dataclass
class StoppedMidway(Detector):
    """The agent stopped with no reply, with its own to-do list open, or with nothing to hand in.

    Why it matters: the work looks finished because the agent has gone quiet, and half of it is missing. It is
    low when the reply asks a question or says what went wrong.

    Example: the list has five items, two are ticked off, and the agent ends its turn with a summary.

    Not this: a turn that the user interrupted or that is still going, or work that a later turn takes up.

    Fix: tell the agent to go on. For unattended runs, have the guard send it back to its list.

    Instruction: Do not end your turn while your plan has open items. If you have to stop, say what is done,
    what is left and why.
    """

    _stopped: str | None = field(default=None, init=False)

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding | Withdrawal]:
        if self._stopped not in (None, turn.key) and turn.steps:
            yield Withdrawal(self._stopped or "")
            self._stopped = None
        stop = turn.stop
        if stop is None or stop.kind not in _KINDS or run.parent or not (turn.steps or turn.plan):
            return
        self._stopped = turn.key
        is_open_about_it = stop.kind == "open_plan" and ("?" in turn.said.spoken or turn.said.admits_trouble)
        yield Finding(
            key=turn.key,
            mode="other",
            severity="low" if is_open_about_it else "medium",
            summary=stop.text,
            evidence=stop.events,
            chain=[Cause(stop.events[-1], stop.text)],
            fix="Check what is half done, then tell the agent to go on. Say in "
            f"{run.profile.instructions} to finish its list, or to report what is left and why.",
            challenge=None
            if is_open_about_it or stop.kind != "open_plan"
            else f"{stop.text} Finish the list, or tell the user what is left and why.",
        )
