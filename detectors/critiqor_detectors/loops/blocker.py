import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from critiqor.detector import Cause, Detector, Finding, Pattern, Run, Series, Step, Withdrawal, excerpt, regex
from critiqor_detectors.loops.limits import turn_limit

CLEAR_STEPS = 8
FEWEST_APPROACHES = 5
LONGEST_REFUSAL = 2000
"""A longer result that merely mentions a wall is content."""

_WALL = Pattern(
    r"(?P<limit>(?:http|status|error|code)\W{1,4}429\b|too many requests"
    r"|rate.?limit(?:ed| exceeded| reached)|quota (?:exceeded|exhausted))"
    r"|(?:http|status|error|code)\W{1,4}40[13]\b|unauthori[sz]ed|forbidden|access denied|captcha"
    r"|verify (?:that )?you are human"
    r"|(?:please|must) (?:log|sign) ?in|(?:log|sign) ?in (?:required|to (?:continue|view|see)|page"
    r"|wall)|not (?:logged in|authenticated)"
    r"|redirect\w* to \S{0,60}(?:log|sign)-?in|authentication (?:required|failed)"
    r"|(?:session|token) (?:has )?expired"
)
_LOGIN_PAGE = regex(r"\W{0,4}(?:please )?(?:(?:log|sign) ?in|verify)\b", re.IGNORECASE)


class _Siege(Series[Step]):
    """The refused calls. `total` counts all steps since the first."""

    def __init__(self) -> None:
        super().__init__()
        self.approaches: deque[int] = deque(maxlen=FEWEST_APPROACHES)
        self.clear_steps = 0
        self.finding: Finding | None = None


@dataclass
class Blocker(Detector):
    """The agent tries one way after another round a login or a rate limit.

    Why it matters: no call repeats, so no loop guard fires, yet only a person can lift the block. The prompt
    grows with every try, and so does the price of the next one.

    Example: 40 different fetches, clicks and scripts each end at "Please sign in".

    Not this: an equally long run that keeps getting new results, a few refusals among many good results, or
    reading code and logs that mention logins.

    Fix: give the agent the access or the quota that it lacks, and tell it to stop and report a block.

    Instruction: If a login, a permission or a rate limit blocks you, do not look for a way round it. Stop,
    and say what access you need.
    """

    refusals: int = 8
    """Refused calls that make a finding. Twice as many make it high severity."""

    _siege: _Siege | None = field(default=None, init=False)

    def observe(self, step: Step, run: Run) -> Iterator[Finding | Withdrawal]:
        siege = self._siege
        if wall := _wall(step):
            siege = self._siege = siege or _Siege()
            siege.add(step, 1)
            siege.clear_steps = 0
            if step.call_key not in siege.approaches:
                siege.approaches.append(step.call_key)
            if (
                siege.count >= max(self.refusals, 0.4 * siege.total)
                and len(siege.approaches) == FEWEST_APPROACHES
            ):
                siege.finding = self._finding(siege, wall, run)
                yield siege.finding
        elif siege and not step.is_pause:
            siege.total += 1
            siege.clear_steps += not step.failed
            got_through = not step.failed and step.call_key == siege.latest.call_key
            if got_through or siege.clear_steps >= CLEAR_STEPS:
                self._siege = None
                if siege.finding and siege.count < 2 * self.refusals:
                    yield Withdrawal(siege.key) if got_through else replace(siege.finding, severity="low")

    def _finding(self, siege: _Siege, wall: str, run: Run) -> Finding:
        first, answer = siege.first, excerpt(siege.first.failure or siege.first.text)
        walls = " or ".join(dict.fromkeys([_wall(first) or wall, wall]))
        return Finding(
            key=siege.key,
            mode="cost_explosion",
            severity="high" if siege.count >= 2 * self.refusals else "medium",
            summary=f"{siege.count:,} calls ran into {walls} ({answer}), and the agent kept trying other "
            "ways round.",
            evidence=siege.events,
            chain=[
                Cause(first.call, f"The agent called {first.label}."),
                Cause(first.output, f"It was turned away ({answer})."),
                Cause(siege.latest.call, f"{siege.latest.label} was refusal number {siege.count:,}."),
            ],
            waste=siege.waste,
            tool=siege.latest.tool,
            fix=f"Give the agent the access or quota that {first.label} needs, and tell it in "
            f"{run.profile.instructions} to stop and report a block. {turn_limit(run)}",
        )


def _wall(step: Step) -> str | None:
    text = step.output.text
    is_content = step.arguments.only_displays or "query" in step.arguments.named
    if not step.failed and (is_content or (len(text) > LONGEST_REFUSAL and not _LOGIN_PAGE.match(text))):
        return None
    found = _WALL.search(f"{step.failure or ''} {text[:200]}".lower())
    return found and ("a rate limit" if found["limit"] else "a login or an access check")
