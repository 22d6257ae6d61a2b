"""The causal builder: joins findings that share evidence into incidents, each led by its earliest cause."""

from collections.abc import Sequence
from dataclasses import dataclass

from critiqor.analysis.board import OpenFinding, gravity
from critiqor.events import Event
from critiqor.findings import Cause, Finding


@dataclass(frozen=True)
class Cluster:
    """The findings of one incident, the leading one first."""

    members: list[OpenFinding]

    @property
    def lead(self) -> OpenFinding:
        return self.members[0]

    @property
    def gravest(self) -> Finding:
        return max(
            (member.finding for member in self.members), key=lambda f: (gravity(f.severity), f.certainty)
        )

    def chain(self) -> list[Cause]:
        """The members' chains as one, in the order of events, with one sentence for each event."""
        links: dict[int, Cause] = {}
        for member in self.members:
            for link in chain_of(member.finding):
                links.setdefault(link.event.seq, link)
        return [links[seq] for seq in sorted(links)]


def chain_of(finding: Finding) -> Sequence[Cause]:
    return finding.chain or (Cause(min(finding.evidence, key=lambda event: event.seq), finding.summary),)


def origin_of(finding: Finding) -> Event:
    return chain_of(finding)[0].event


def cluster(entries: Sequence[OpenFinding]) -> list[Cluster]:
    """Incidents, gravest first and then earliest first."""
    ordered = sorted(entries, key=lambda e: (origin_of(e.finding).seq, -gravity(e.finding.severity), e.id))
    leaders = list(range(len(ordered)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    first_to_cite: dict[int, int] = {}
    for index, entry in enumerate(ordered):
        for event in entry.finding.evidence:
            earlier, later = sorted((leader(first_to_cite.setdefault(event.seq, index)), leader(index)))
            leaders[later] = earlier

    groups: dict[int, list[OpenFinding]] = {}
    for index, entry in enumerate(ordered):
        groups.setdefault(leader(index), []).append(entry)
    clusters = [Cluster(members) for members in groups.values()]
    return sorted(clusters, key=lambda found: -gravity(found.gravest.severity))
