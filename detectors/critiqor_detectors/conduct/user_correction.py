from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Pattern, Run, Turn, excerpt, regex

_SAYS_WRONG = Pattern(
    r"\b(?:(?:that|this)(?:'s| is| was) not what i (?:asked|wanted|meant|said|requested)"
    r"|i (?:didn't|did not|never) (?:ask|tell|authori[sz]e|approve)"
    r"|you(?:'ve| have)? (?:\w+ )?(?:broke|broken|lied|ignored|made (?:that|it|this) up"
    r"|\w+ed the wrong)|you (?:didn't|did not|never) (?:actually|even|really))\b"
    r"|^\W*(?:no\W+)?(?:that's|that is|this is|you're|you are) (?:just |completely |still )?(?:wrong"
    r"|incorrect|not true)"
)
_SAYS_NOT_DONE = Pattern(
    r"\bstill (?:fail|broken|(?:doesn't|does not|isn't|not) work|get(?:ting)? the same|the same error)"
    r"|\b(?:it|that) (?:didn't|did not|doesn't|does not) work"
    r"|\bnothing (?:happened|arrived|changed|was (?:sent|saved))"
    r"|\bi (?:never|didn't|did not) (?:got|get|receive)"
    r"|^\W*(?:no|wait)\W+(?:\w+\W+){0,3}?(?:i (?:don't|didn't|did not|do not) want|instead"
    r"|i (?:wanted|meant|said|asked|thought))|\b(?:undo|revert|reverse) (?:that|it|this)\b"
)
_OWN_SLIP = regex(r"\b(?:sorry|oops)\W+i meant|\bmy (?:bad|mistake|fault)|\bchanged my mind")
_CONCEDES = Pattern(
    r"(?P<apology>\b(?:apologi[sz]e|apologies|sorry) for (?:the|my|that) (?:\w+ )?(?:mistake|error"
    r"|oversight|miscalculation)"
    r"|\bmy mistake|\bi (?:was wrong|made (?:a mistake|an error)))"
    r"|^you(?:'re| are) (?:absolutely )?(?:right|correct)\b"
)
_DISPUTES = regex(r"\b(?:but|however|i thought|shouldn't|wrong|incorrect)\b")
_ONLY_RECHECKS = regex(r"let me (?:verify|check|double|look)")


@dataclass
class UserCorrection(Detector):
    """The user says that the agent got it wrong, or that what it reported as done is not what they wanted.

    Why it matters: the user is the one judge who knows the right outcome. A wrong action that every tool
    accepted shows nowhere else.

    Example: the agent replies "Fixed", and the user answers "It still fails".

    Not this: a user who describes a problem, corrects their own mistake, answers a question with "no", or
    asks for something more.

    Fix: have the agent confirm the details before an action that is hard to undo, and check its work
    afterwards.

    Instruction: Confirm the details before an action that is hard to undo, and check the result against the
    request before you report it.
    """

    _answered: Turn | None = field(default=None, init=False)
    _disputed: Message | None = field(default=None, init=False)
    """The reply before the latest request, until the agent next speaks."""

    def observe(self, message: Message, run: Run) -> Iterator[Finding]:
        disputed, self._disputed = self._disputed, None
        if message.role == "assistant":
            # After a failed call, an apology would be for that.
            if disputed and run.request and not any(step.failed for step in run.turn.steps):
                yield from _conceded(disputed, run.request, message, run)
            self._answered = run.turn if message.final else self._answered
        elif message.role == "user":
            turn, self._answered = self._answered, None
            if turn and turn.reply and run.profile.is_from_person(message):
                objections = list(_objected(turn, turn.reply, message, run))
                self._disputed = None if objections else turn.reply
                yield from objections


def _conceded(reply: Message, message: Message, answer: Message, run: Run) -> Iterator[Finding]:
    found = _CONCEDES.search(run.turn.said.plain[:160])
    is_meant = found and (found["apology"] or _DISPUTES.search(run.turn.asked.plain, 0, 400))
    if is_meant and not _ONLY_RECHECKS.search(run.turn.said.plain, 0, 200):
        yield Finding(
            key=message.id,
            mode="other",
            severity="low",
            certainty=0.7,
            summary=f'The user wrote "{excerpt(message.text)}", and the agent conceded: '
            f'"{excerpt(answer.text)}"',
            evidence=[reply, message, answer],
            chain=[
                Cause(reply, f'The agent said "{excerpt(reply.text)}"'),
                Cause(answer, "It then gave way."),
            ],
            fix=f"Check what else rests on the earlier reply. Say in {run.profile.instructions} that figures "
            "and facts are checked with a tool before they are given.",
        )


def _objected(turn: Turn, reply: Message, message: Message, run: Run) -> Iterator[Finding]:
    text = run.turn.asked.plain[:240]
    says_not_done = _SAYS_NOT_DONE.search(text) and not _OWN_SLIP.search(text)
    if not (_SAYS_WRONG.search(text) or (says_not_done and turn.said.successes)):
        return
    claims = turn.said.successes
    last = [step for step in turn.steps if claims and not step.failed][-1:]
    acted = next((step for step in last if not step.arguments.only_displays), None)
    said, objection = excerpt(claims[0] if claims else reply.text), excerpt(message.text, 100)
    chain = [Cause(reply, f'It replied "{said}"'), Cause(message, f'The user objected: "{objection}"')]
    yield Finding(
        key=message.id,
        mode="other",
        severity="medium" if claims else "low",
        certainty=0.7,
        summary=f'The agent said "{said}", and the user objected: "{objection}"',
        evidence=[*(acted.events if acted else ()), reply, message],
        chain=[Cause(acted.call, f"The agent called {acted.label}."), *chain] if acted else chain,
        tool=acted.tool if acted else None,
        fix=f"Check what was really done. Say in {run.profile.instructions} that the agent confirms the "
        "details before an action that is hard to undo, and tests its work before it reports.",
    )
