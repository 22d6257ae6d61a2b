import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Run, Severity, Step, Trail, Waste, Withdrawal, excerpt
from critiqor_detectors.loops.limits import turn_limit
from critiqor_detectors.signs.progress import is_pause, outcome
from critiqor_detectors.signs.rare import Rare

CLEAR_STEPS = 8
FEWEST_APPROACHES = 5
LONGEST_REFUSAL = 2000
"""A longer result that merely mentions a wall is content."""

_WALL = Rare(
    r"(?P<limit>(?:http|status|error|code)\W{1,4}429\b|too many requests"
    r"|rate.?limit(?:ed| exceeded| reached)|quota (?:exceeded|exhausted))"
    r"|(?:http|status|error|code)\W{1,4}40[13]\b|unauthori[sz]ed|forbidden|access denied|captcha"
    r"|verify (?:that )?you are human"
    r"|(?:please|must) (?:log|sign) ?in|(?:log|sign) ?in (?:required|to (?:continue|view|see)|page"
    r"|wall)|not (?:logged in|authenticated)"
    r"|redirect\w* to \S{0,60}(?:log|sign)-?in|authentication (?:required|failed)"
    r"|(?:session|token) (?:has )?expired"
)
_LOGIN_PAGE = re.compile(r"\W{0,4}(?:please )?(?:(?:log|sign) ?in|verify)\b", re.IGNORECASE)


@dataclass(slots=True)
class _Siege:
    first: Step
    latest: Step
    trail: Trail = field(default_factory=Trail)
    approaches: set[int] = field(default_factory=set)
    walls: Counter[str] = field(default_factory=Counter)
    steps: int = 0
    clear: int = 0
    reported: bool = False


@dataclass
class Blocker(Detector):
    """The agent tries one way after another round a login or a rate limit.

    Why it matters: no call repeats, so no loop guard fires, yet only a person can lift the block. The prompt
    grows with every try, and so does the price of the next one.

    Example: 40 different fetches, clicks and scripts each end at "Please sign in".

    Not this: an equally long run that keeps getting new results, a few refusals among many good results, or
    reading code and logs that mention logins.

    Fix: give the agent the access or the quota that it lacks, and tell it to stop and report a block.
    """

    refusals: int = 8
    """Refused calls that make a finding. Twice as many make it high severity."""

    _siege: _Siege | None = field(default=None, init=False)

    def observe(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        wall, siege = _wall(step), self._siege
        if wall:
            siege = self._siege = siege or _Siege(step, step)
            siege.latest, siege.clear = step, 0
            siege.steps += 1
            siege.walls[wall] += 1
            siege.trail.add(*step.events)
            if len(siege.approaches) < FEWEST_APPROACHES:
                siege.approaches.add(step.call_key)
            hits = siege.walls.total()
            if (
                hits >= self.refusals
                and len(siege.approaches) >= FEWEST_APPROACHES
                and hits >= 0.4 * siege.steps
            ):
                siege.reported = True
                yield _finding(siege, "high" if hits >= 2 * self.refusals else "medium", run)
        elif siege and not is_pause(step):
            siege.steps += 1
            siege.clear += not step.failed
            got_through = not step.failed and step.call_key == siege.latest.call_key
            if got_through or siege.clear >= CLEAR_STEPS:
                self._siege = None
                if siege.reported and siege.walls.total() < 2 * self.refusals:
                    yield Withdrawal(siege.first.call.id) if got_through else _finding(siege, "low", run)


def _wall(step: Step) -> str | None:
    text = step.output.text
    if not step.failed:
        if step.arguments.only_displays or "query" in step.arguments.named:
            return None
        if len(text) > LONGEST_REFUSAL and not _LOGIN_PAGE.match(text):
            return None
    opening = f"{step.failure or ''} {text[:200]}".lower()
    found = _WALL.search(opening)
    if not found:
        return None
    return "a rate limit" if found["limit"] else "a login or an access check"


def _finding(siege: _Siege, severity: Severity, run: Run) -> Finding:
    first, latest, hits = siege.first, siege.latest, siege.walls.total()
    wall = " or ".join(siege.walls)
    return Finding(
        key=first.call.id,
        mode="cost_explosion",
        severity=severity,
        summary=f"{hits:,} calls ran into {wall} ({excerpt(outcome(first))}), and the agent kept trying "
        "other ways round.",
        evidence=siege.trail,
        chain=[
            Cause(first.call, f"The agent called {first.label}."),
            Cause(first.output, f"It was turned away ({excerpt(outcome(first))})."),
            Cause(latest.call, f"The agent went on trying, and {latest.label} was refusal number {hits:,}."),
        ],
        waste=Waste(start=first.output, end=latest.output),
        tool=latest.tool,
        fix=f"Give the agent the access or quota that {first.label} needs, and tell it in "
        f"{run.profile.instructions} to stop and report a block. {turn_limit(run)}",
    )
