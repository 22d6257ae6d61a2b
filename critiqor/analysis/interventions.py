"""What the guard said, as the evidence records it, and whether the agent then put it right."""

from collections.abc import Sequence

from critiqor.analysis.board import FindingUpdate
from critiqor.diagnosis import Act, GuardAct
from critiqor.events import Event, Message, StateTransition
from critiqor.wording import excerpt

MOST_ACTS = 100

_ACTS: dict[str, Act] = {
    "guard_blocked": "refused",
    "guard_stopped": "stopped",
    "guard_sent_back": "sent_back",
}


class Interventions:
    def __init__(self) -> None:
        self._acts: list[GuardAct] = []
        self._sent_back: dict[str, list[GuardAct]] = {}
        """For each session, since the user last spoke."""
        self._reply_follows: set[str] = set()
        """Sessions whose next reply in the evidence is the very one that was sent back."""

    def acts(self) -> list[GuardAct]:
        return [act.model_copy() for act in self._acts]

    def follow(self, event: Event, updates: Sequence[FindingUpdate]) -> None:
        """`updates` are those that the event led to."""
        if type(event) is StateTransition:
            self._take(event)
        elif type(event) is Message and event.session in self._sent_back:
            if event.role == "user":
                del self._sent_back[event.session]
            elif event.role == "assistant" and event.final:
                standing = [u.entry for u in updates if u.change != "withdrawn" and u.entry.finding.challenge]
                for act in self._sent_back[event.session]:
                    act.put_right = None if event.session in self._reply_follows else not standing
                    # Said again, the same fault is a new finding, and the old one is withdrawn.
                    again = (e.id for e in standing if (act.finding or "").startswith(f"{e.detector}-"))
                    act.finding = next(again, act.finding)
                self._reply_follows.discard(event.session)

    def _take(self, event: StateTransition) -> None:
        details = event.details
        if event.state == "guard_noted":
            for act in self._sent_back.pop(event.session, [])[-1:]:
                act.act = "noted"
        elif kind := _ACTS.get(event.state):
            finding = details.get("finding")
            act = GuardAct(
                act="asked" if details.get("asked") else kind,
                event=event.id,
                finding=finding if isinstance(finding, str) else None,
                said=excerpt(str(details.get("reason", "")), 2000),
                dry_run=bool(details.get("dry_run")),
            )
            self._acts = [*self._acts[1 - MOST_ACTS :], act]
            if kind == "sent_back" and not act.dry_run:
                self._sent_back.setdefault(event.session, []).append(act)
                if details.get("reply_follows"):
                    self._reply_follows.add(event.session)
