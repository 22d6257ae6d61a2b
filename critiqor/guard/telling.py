"""What the guard did, in our own words: what it said to the agent may quote the run."""

from collections.abc import Sequence

from critiqor.diagnosis import GuardAct
from critiqor.wording import counted

_SEQUELS = {True: ", and the agent put it right", False: ", and the agent did not put it right", None: ""}


def what_the_guard_did(acts: Sequence[GuardAct]) -> str | None:
    if not acts:
        return None
    latest = {act.act: act for act in acts}
    deeds = {
        "refused": f"refused {counted(sum(act.act == 'refused' for act in acts), 'call')}",
        "asked": "put a call to the user",
        "stopped": "ended the turn" if latest.get("stopped", acts[-1]).finding else "stopped the run",
        "sent_back": "sent the reply back",
        "noted": "objected to the reply",
    }
    done = " and ".join(deeds[kind] for kind in latest)
    if acts[-1].dry_run:
        return f"In this dry run, the guard would have {done}."
    return f"The guard {done}{_SEQUELS[acts[-1].put_right]}."
