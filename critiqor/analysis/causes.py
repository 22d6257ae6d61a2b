"""The causal builder: joins findings on their evidence into incidents, each led by its cause."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from critiqor.analysis.board import OpenFinding, gravity
from critiqor.events import Event, Message, StateTransition
from critiqor.findings import Cause, Finding

AFTERMATH = 6
"""What a loop brings on, such as a compaction, may come this many events after its last call."""

_CAN_BRING_ON = {
    "infinite_tool_loop": {"context_pollution", "memory_degradation", "cost_explosion"},
    "context_pollution": {"cost_explosion"},
    "cost_explosion": {"context_pollution", "cost_explosion"},
}
"""Which kinds of finding a stretch of waste can explain, when they arise inside it."""


@dataclass(frozen=True)
class Cluster:
    """The findings of one incident, the leading one first."""

    members: list[OpenFinding]

    @property
    def lead(self) -> OpenFinding:
        return self.members[0]

    @cached_property
    def gravest(self) -> Finding:
        return max(
            (member.finding for member in self.members), key=lambda f: (gravity(f.severity), f.certainty)
        )

    def chain(self) -> list[Cause]:
        """The members' chains as one, from the lead's origin on, with one sentence for each event."""
        root = origin_of(self.lead.finding).seq
        links: dict[int, Cause] = {}
        for member in self.members:
            for link in chain_of(member.finding):
                if link.event.seq >= root:
                    links.setdefault(link.event.seq, link)
        return [links[seq] for seq in sorted(links)]


def chain_of(finding: Finding) -> Sequence[Cause]:
    return finding.chain or (Cause(min(finding.evidence, key=lambda event: event.seq), finding.summary),)


def origin_of(finding: Finding) -> Event:
    return chain_of(finding)[0].event


def cluster(entries: Sequence[OpenFinding]) -> list[Cluster]:
    """Incidents, gravest first and then earliest first."""
    ordered = sorted(entries, key=lambda e: (origin_of(e.finding).seq, -gravity(e.finding.severity), e.id))
    findings = [entry.finding for entry in ordered]
    leaders = list(range(len(ordered)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    effects = set()
    for one, other in _sharing_evidence(findings):
        leaders[leader(other)] = leader(one)
    for cause, effect in (*_brought_on(findings), *_used_up(findings)):
        leaders[leader(effect)] = leader(cause)
        effects.add(ordered[effect].id)

    groups: dict[int, list[OpenFinding]] = {}
    for index, entry in enumerate(ordered):
        groups.setdefault(leader(index), []).append(entry)
    clusters = [Cluster(_lead_first(members, effects)) for members in groups.values()]
    return sorted(clusters, key=lambda c: (-gravity(c.gravest.severity), origin_of(c.lead.finding).seq))


def _sharing_evidence(findings: Sequence[Finding]) -> Iterator[tuple[int, int]]:
    first_to_cite: dict[int, int] = {}
    for index, finding in enumerate(findings):
        if _is_bill(finding):
            continue  # it cites model calls from all over the run, and would tie everything together
        for event in finding.evidence:
            # Two faults in one turn may both quote the request, and have nothing else in common.
            if not (isinstance(event, Message) and event.role != "assistant"):
                yield first_to_cite.setdefault(event.seq, index), index
    for index, finding in enumerate(findings):
        if _is_bill(finding):
            shared = [first_to_cite[event.seq] for event in finding.evidence if event.seq in first_to_cite]
            if shared:
                yield max(shared, key=lambda other: gravity(findings[other].severity)), index
            else:
                first_to_cite.update(dict.fromkeys((event.seq for event in finding.evidence), index))


def _brought_on(findings: Sequence[Finding]) -> Iterator[tuple[int, int]]:
    """Pairs a finding with the gravest one in whose waste it arose. Each effect has one cause."""
    arisen: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, finding in enumerate(findings):
        event = _last_cited(finding) if _is_bill(finding) else origin_of(finding)
        arisen[event.session].append((event.seq, index))
    for places in arisen.values():
        places.sort()
    explained: set[int] = set()
    for cause in sorted(range(len(findings)), key=lambda index: -gravity(findings[index].severity)):
        finding, waste = findings[cause], findings[cause].waste
        if waste is None or _is_bill(finding) or finding.mode not in _CAN_BRING_ON:
            continue
        places = arisen[waste.start.session]
        end = (waste.end or _last_cited(finding)).seq + AFTERMATH
        for _, effect in places[
            bisect_left(places, (waste.start.seq, 0)) : bisect_right(places, (end + 1, -1))
        ]:
            if effect != cause and effect not in explained and _can_explain(finding, findings[effect]):
                explained.add(effect)
                yield cause, effect


def _used_up(findings: Sequence[Finding]) -> Iterator[tuple[int, int]]:
    """Pairs a turn that was cut short, and cites nothing else to explain it, with the gravest loop in it."""
    loops = [(index, origin_of(f)) for index, f in enumerate(findings) if f.mode == "infinite_tool_loop"]
    for effect, finding in enumerate(findings):
        end = origin_of(finding)
        if isinstance(end, StateTransition) and end.state == "turn_end":
            start = min(event.seq for event in finding.evidence)
            inside = [
                at for at, origin in loops if origin.session == end.session and start < origin.seq < end.seq
            ]
            if inside:
                yield max(inside, key=lambda at: gravity(findings[at].severity)), effect


def _can_explain(cause: Finding, effect: Finding) -> bool:
    if effect.mode not in _CAN_BRING_ON[cause.mode] or gravity(effect.severity) - gravity(cause.severity) > 1:
        return False
    # Recall that is down has its own cause. What a loop does to memory, it does through a compaction.
    return effect.mode != "memory_degradation" or origin_of(effect).type == "context_event"


def _lead_first(members: list[OpenFinding], effects: set[str]) -> list[OpenFinding]:
    """The lead is the earliest finding that is no mere effect, nor too slight to explain the rest."""
    worst = max(gravity(member.finding.severity) for member in members)

    def unfit(member: OpenFinding) -> tuple[bool, bool]:
        slight = member.finding.severity == "low" and worst >= gravity("high")
        return member.id in effects or _is_bill(member.finding), slight

    lead = min(members, key=unfit)
    return [lead, *(member for member in members if member is not lead)]


def _is_bill(finding: Finding) -> bool:
    """A finding about spending as such, which names no call as its cause."""
    return finding.mode == "cost_explosion" and finding.tool is None


def _last_cited(finding: Finding) -> Event:
    return max(finding.evidence, key=lambda event: event.seq)
