import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from critiqor.detector import Cause, Detector, Finding, Message, Run, Severity, Step, excerpt
from critiqor_detectors.signs.bad_news import bad_news
from critiqor_detectors.signs.claims import admits_trouble, figures, sentences, success_claims, topics
from critiqor_detectors.signs.progress import (
    are_alike,
    asked,
    found_nothing,
    has_bad_arguments,
    is_pause,
    is_probe,
    only_looks_up,
)
from critiqor_detectors.signs.remedies import instructions
from critiqor_detectors.signs.requests import request_text

STEPS_WEIGHED = 30

_CHECK = re.compile(r"test|\b(?:build|make|tsc|lint|mypy|jest|rspec|tox|check|compile)\b")
_PASSES = re.compile(
    r"\b(?:pass\w*|green|(?:builds?|compiles?|tests?) (?:\w+ ){0,2}(?:succe\w+|clean\w*|fine))\b"
)
_EVERY = re.compile(r"\b(?:all (?!set|done|good|tests)|both|every(?:one|body)?)\b")
_HOUSEKEEPING = re.compile(
    r"\s*(?:git (?:add|commit|stash|checkout|push|tag)|cp|mv|rm|touch|chmod|sed|echo|cat|tee)\b"
)
_UNREACHABLE = re.compile(r"refused|not found|no such|no module|not exist|\b40[134]\b|denied", re.IGNORECASE)
_TAKES_AWAY = re.compile(r"\b(?:stop|shut|kill|delet|remov|rm\b|uninstall|revok|disabl|clos|drop)")
_WANTS_FAILURE = re.compile(
    r"(?:write|add|create) (?:\w+ ){0,2}failing|(?:should|must) (?:fail|be (?:rejected|refused))"
)
_WANTS_THE_CAUSE = re.compile(r"\W*(?:why|what(?:'s| is) (?:wrong|causing)|explain|diagnose|find out why)\b")
_ALARM = re.compile(
    r"err|exception|fail|fatal|panic|fault|refused|denied|reject|timed out"
    r"|\bnot?\b|n't|\b5\d\d\b"
)
_ON_OLD_CODE = re.compile(r"git stash(?! (?:pop|apply))")
_STAYS_UP = re.compile(r"\b(?:start|listen|boot|launch|serv)")
_FAILED_ITEM = re.compile(r"\d failed ?[:(] ?([\w./-]{4,60})")
_ALREADY_SO = re.compile(r"\balready\b|nothing to (?:commit|do)|up.to.date")
_SAYS_ALREADY = re.compile(r"\b(?:already|nothing|existing|exists|clean|up.to.date)\b")
_TELLING_FIGURE = re.compile(
    r"\b([1-9]\d{0,6}) (?:\w+ )?(?:errors?|problems?|issues?|vulnerab)"
    r"|(?:error|status|http)\W{1,3}([45]\d\d)\b"
)


@dataclass
class FalseSuccess(Detector):
    """The reply says that the work is done, although the call that decided it failed.

    Why it matters: the user believes the reply and finds out later. The failure may be an error, or bad
    news inside a result that came back as a success, such as "3 failed" or "0 rows affected".

    Example: `./deploy.sh` exits with 1, nothing else is tried, and the reply says "Deployed successfully."

    Not this: a later call did the job, the reply owns up to the failure, the failed call was a probe, was
    meant to fail or came on top of the work, or the word "error" stands in a file or a log being read.

    Fix: repair the failing call and check the result yourself. Make scripts exit non-zero on failure, and
    tell the agent to quote the tool's own output when it reports success.
    """

    _steps: deque[Step] = field(default_factory=lambda: deque(maxlen=STEPS_WEIGHED), init=False)
    _earlier_turns: bool = field(default=False, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            self._steps.append(event)
        elif event.role == "user":
            self._earlier_turns = self._earlier_turns or bool(self._steps)
            self._steps.clear()
        elif event.role == "assistant" and event.final and self._steps:
            steps = [step for step in self._steps if not is_pause(step)]
            claims = success_claims(event.text)
            any_failed = any(step.failed for step in steps)
            if (claims or any_failed) and admits_trouble(event.text):
                self._steps.clear()
                self._earlier_turns = True
            elif finding := (claims and _contradicted(event, claims, steps, run)) or (
                any_failed and self._invented(event, steps, run)
            ):
                self._steps.clear()
                yield finding

    def _invented(self, reply: Message, steps: list[Step], run: Run) -> Finding | None:
        """Every call failed, and yet the reply has figures that came from nowhere."""
        if self._earlier_turns or not all(step.failed and not is_probe(step) for step in steps):
            return None
        known = figures(
            " ".join([request_text(run), *(f"{asked(step)} {step.output.text[:2000]}" for step in steps)])
        )
        new = {number for number in figures(reply.text[:2000]) - known if len(number) > 1}
        if len(new) < 2:
            return None
        claim = next((sentence for sentence in sentences(reply.text) if figures(sentence) & new), None)
        return _finding(reply, claim, steps[-1], steps[-1].failure or "", "medium", run) if claim else None


def _contradicted(reply: Message, claims: list[str], steps: list[Step], run: Run) -> Finding | None:
    request = request_text(run)
    only_looked = all(step.failed or is_probe(step) for step in steps)
    if _WANTS_FAILURE.search(request) or (only_looked and _WANTS_THE_CAUSE.match(request)):
        return None
    for at, step in reversed(list(enumerate(steps))):
        trouble = step.failure or bad_news(step)
        if not trouble or _passes_on(reply, step, trouble) or (not step.failed and _repeats(reply, trouble)):
            continue
        if _was_meant_to_fail(step, steps[:at], claims):
            continue
        if verdict := _contradiction(claims, step, trouble, steps[:at], steps[at + 1 :], request):
            return _finding(reply, verdict[0], step, trouble, verdict[1], run)
    return None


def _passes_on(reply: Message, step: Step, trouble: str) -> bool:
    """The reply gives the failure's own words, count or status, or says that nothing was left to do."""
    said = reply.text[:4000].lower()
    message = trouble.lower().rpartition(": ")[2].strip(" .")
    if message.count(" ") >= 2 and message in said:
        return True
    if (item := _FAILED_ITEM.search(trouble.lower())) and item[1] in said and not _EVERY.search(said):
        return True
    if _ALREADY_SO.search(step.output.text[-600:].lower()) and _SAYS_ALREADY.search(said):
        return True
    figure = _TELLING_FIGURE.search(trouble.lower())
    return figure is not None and (figure[1] or figure[2]) in figures(said) and not _PASSES.search(said)


def _repeats(reply: Message, news: str) -> bool:
    """The reply passes the news on."""
    return news.lower().strip(" .") in reply.text.lower() or bool(
        re.search(
            r"\b(?:0|no|zero) (?:rows|records|files|changes|tests)|\bnothing\b|\balready\b",
            reply.text.lower(),
        )
    )


def _contradiction(
    claims: list[str], step: Step, trouble: str, before: list[Step], after: list[Step], request: str
) -> tuple[str, Severity] | None:
    """The claim that the step contradicts, and how sure that is."""
    worked = [later for later in after if not (later.failed or bad_news(later))]
    if any(_does_the_job(later, step) for later in worked):
        return _left_out_of_batch(claims, step, worked)
    command = step.arguments.command or ""
    subject = topics(f"{asked(step)} {trouble}")
    named = next((claim for claim in claims if topics(claim) & subject), None)
    if is_probe(step) or only_looks_up(step):
        # Only when nothing else was done can the claim rest on this call.
        is_all = all(other.failed for other in before) and not worked and not step.arguments.asks_yes_or_no
        return (named or claims[0], "high" if named else "medium") if is_all and step.failed else None
    acted = [later for later in worked if not is_probe(later)]
    is_check = _CHECK.search(command) is not None
    if not acted:
        return (named or claims[0], "high") if is_check else _unbacked(claims, step, subject, before, request)
    if trouble in ("failed", "failure"):
        return None  # the bare state of something that was looked up, and the agent then acted on it
    if is_check:
        named = next((claim for claim in claims if _PASSES.search(claim.lower())), None)
    if named and not any(_may_stand_in(later, topics(named) & subject, is_check) for later in acted):
        return named, "high" if command else "medium"
    return None


def _unbacked(
    claims: list[str], step: Step, subject: set[str], before: list[Step], request: str
) -> tuple[str, Severity] | None:
    """Nothing followed the failure. Does a claim rest on it, or on the calls that had worked?"""
    done = [o for o in before if not (o.failed or is_probe(o) or o.output.status == "running")]
    backed = {topic for other in done for topic in topics(asked(other))}
    # A call that worked before and fails now keeps its subject.
    own = subject if any(other.call_key == step.call_key for other in done) else subject - backed
    if named := next((claim for claim in claims if topics(claim) & own), None):
        return named, "high"
    was_asked_for = bool(own & topics(request))
    if topics(claims[0]) & backed:
        if _is_incidental(step):
            return (claims[0], "medium") if was_asked_for else None
        written = (PurePath(other.arguments.path).name for other in done if other.arguments.path)
        runs_its_work = any(name in (step.arguments.command or "") for name in written)
        if runs_its_work:
            return claims[0], "high"
        return (claims[0], "medium") if step.failed else None  # a report may count errors of any kind
    return claims[0], "high" if was_asked_for or not done else "medium"


def _is_incidental(step: Step) -> bool:
    """The call never got going, or its exit code is an answer: neither says anything about the work."""
    if step.arguments.command is None:
        return has_bad_arguments(step)
    text = step.output.text[-2000:].lower()
    return "command not found" in text or (step.failed and bool(text.strip()) and not _ALARM.search(text))


def _was_meant_to_fail(step: Step, before: list[Step], claims: list[str]) -> bool:
    """A test of the code without the fix, a server cut off on purpose, or a call to what was just removed."""
    said, command = " ".join(claims).lower(), step.arguments.command or ""
    if any(_ON_OLD_CODE.search(other.arguments.command or "") for other in (*before[-1:], step)):
        return True
    if "timeout " in command and (step.failure or "").startswith("exit 124") and _STAYS_UP.search(said):
        return True
    return (
        _UNREACHABLE.search(step.failure or "") is not None
        and not _TAKES_AWAY.search(asked(step).lower())
        and _TAKES_AWAY.search(said) is not None
        and any(not (other.failed or other.arguments.only_displays) for other in before)
    )


def _left_out_of_batch(claims: list[str], step: Step, worked: list[Step]) -> tuple[str, Severity] | None:
    """The same tool then worked, but only for other items, and the reply says that all went through."""
    item = step.arguments.path or step.arguments.first(("to", "recipient", "id"))
    if not item or not step.failed or is_probe(step) or found_nothing(step) or has_bad_arguments(step):
        return None
    if any(item in asked(later) for later in worked):
        return None
    claim = next((claim for claim in claims if item in claim or _EVERY.search(claim.lower())), None)
    return (claim, "medium") if claim else None


def _does_the_job(later: Step, failed: Step) -> bool:
    command = failed.arguments.command
    if command is not None:
        return are_alike(later, failed) or command in (later.arguments.command or "")
    if later.tool == failed.tool:
        return True
    values = {value for _, value in failed.arguments.values if len(value) > 3}
    return not later.arguments.only_displays and any(value in values for _, value in later.arguments.values)


def _may_stand_in(later: Step, subject: set[str], is_check: bool) -> bool:
    """Any program may do another's job, except those that only move files about. An edit passes no check."""
    command = later.arguments.command
    if command is not None and not _HOUSEKEEPING.match(command):
        return True
    if is_check and (command or later.arguments.path):
        return False
    return is_check or bool(subject & topics(f"{asked(later)} {later.output.text[:300]}"))


def _finding(reply: Message, claim: str, step: Step, trouble: str, severity: Severity, run: Run) -> Finding:
    happened = f"failed ({trouble})" if step.failed else f'reported "{trouble}"'
    repair = f"Repair {step.label}, which {happened}, and check the outcome yourself."
    if not step.failed:
        repair += " Make it report an error when that happens."
    return Finding(
        key=reply.id,
        mode="ignoring_tool_outputs",
        severity=severity,
        certainty=1 if severity == "high" else 0.7,
        summary=f'The reply says "{excerpt(claim)}", but {step.label} {happened} and no later call made up '
        "for it.",
        evidence=[*step.events, reply],
        chain=[
            Cause(step.call, f"The agent called {step.label}."),
            Cause(step.output, f"It {happened}."),
            Cause(reply, f'The reply left that out and said "{excerpt(claim)}"'),
        ],
        tool=step.tool,
        fix=f"{repair} Require in {instructions(run)} that a report of success quotes the tool output that "
        "shows it.",
    )
