"""The sessions of a store, grouped into runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from critiqor.importer import Log


@dataclass(frozen=True)
class Member:
    id: str
    parent: str | None
    """The session whose run it belongs in."""
    started: float | None
    updated: float
    row: dict[str, Any]


def families(members: Iterable[Member], log: Log) -> list[list[Member]]:
    """Those that the log asks for, the latest last. Each begins with the session that the user started."""
    known = {member.id: member for member in sorted(members, key=lambda member: member.started or 0)}
    found: dict[str, list[Member]] = {}
    for member in known.values():
        line = [member]
        while (parent := known.get(line[-1].parent or "")) and parent not in line:
            line.append(parent)
        family = found.setdefault(line[-1].id, [line[-1]])
        family += [member] * (len(line) > 1)
    latest = {root: max(member.updated for member in family) for root, family in found.items()}
    wanted = [
        root for root in sorted(found, key=latest.__getitem__) if latest[root] >= (log.changed_since or 0)
    ]
    return [found[root] for root in wanted[-(log.most_recent or len(wanted)) :]]
