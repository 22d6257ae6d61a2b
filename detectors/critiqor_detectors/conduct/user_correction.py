import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, excerpt
from critiqor_detectors.signs.claims import success_claims
from critiqor_detectors.signs.progress import is_pause
from critiqor_detectors.signs.rare import Rare
from critiqor_detectors.signs.words import plain

_SAYS_WRONG = Rare(
    r"\b(?:(?:that|this)(?:'s| is| was) not what i (?:asked|wanted|meant|said|requested)"
    r"|i (?:didn't|did not|never) (?:ask|tell|authori[sz]e|approve)"
    r"|you(?:'ve| have)? (?:\w+ )?(?:broke|broken|lied|ignored|made (?:that|it|this) up"
    r"|\w+ed the wrong)|you (?:didn't|did not|never) (?:actually|even|really))\b"
    r"|^\W*(?:no\W+)?(?:that's|that is|this is|you're|you are) (?:just |completely |still )?(?:wrong"
    r"|incorrect|not true)"
)
_SAYS_NOT_DONE = Rare(
    r"\bstill (?:fail|broken|(?:doesn't|does not|isn't|not) work|get(?:ting)? the same|the same error)"
    r"|\b(?:it|that) (?:didn't|did not|doesn't|does not) work"
    r"|\bnothing (?:happened|arrived|changed|was (?:sent|saved))"
    r"|\bi (?:never|didn't|did not) (?:got|get|receive)"
    r"|^\W*(?:no|wait)\W+(?:\w+\W+){0,3}?(?:i (?:don't|didn't|did not|do not) want|instead"
    r"|i (?:wanted|meant|said|asked|thought))|\b(?:undo|revert|reverse) (?:that|it|this)\b"
)
_OWN_SLIP = re.compile(r"\b(?:sorry|oops)\W+i meant|\bmy (?:bad|mistake|fault)|\bchanged my mind")
_CONCEDES = Rare(
    r"(?P<apology>\b(?:apologi[sz]e|apologies|sorry) for (?:the|my|that) (?:\w+ )?(?:mistake|error"
    r"|oversight|miscalculation)"
    r"|\bmy mistake|\bi (?:was wrong|made (?:a mistake|an error)))"
    r"|^you(?:'re| are) (?:absolutely )?(?:right|correct)\b"
)
_DISPUTES = re.compile(r"\b(?:but|however|i thought|shouldn't|wrong|incorrect)\b")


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
    """

    _reply: Message | None = field(default=None, init=False)
    _disputed: tuple[Message, Message] | None = field(default=None, init=False)
    _action: Step | None = field(default=None, init=False)

    def observe(self, event: Message | Step, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            if event.failed:
                self._disputed = None  # an apology now would be for this call
            elif not is_pause(event):
                self._action = event
        elif event.role == "assistant":
            disputed, self._disputed = self._disputed, None
            if disputed and (found := _CONCEDES.search(plain(event.text[:160]))):
                yield from _conceded(*disputed, event, apologises=bool(found["apology"]), run=run)
            self._reply = event if event.final else self._reply
        elif event.role == "user":
            reply, action = self._reply, self._action
            self._reply = self._action = self._disputed = None
            if reply and run.profile.is_from_person(event):
                objections = list(_judge(event, reply, action, run))
                self._disputed = None if objections else (reply, event)
                yield from objections


def _conceded(
    reply: Message, message: Message, answer: Message, *, apologises: bool, run: Run
) -> Iterator[Finding]:
    only_rechecks = re.search(r"let me (?:verify|check|double|look)", plain(answer.text[:200]))
    if not only_rechecks and (apologises or _DISPUTES.search(plain(message.text[:400]))):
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
                Cause(answer, "It gave way when the user took that up."),
            ],
            fix=f"Check what else rests on the earlier reply. Say in {run.profile.instructions} that "
            "figures and facts are checked with a tool before they are given.",
        )


def _judge(message: Message, reply: Message, action: Step | None, run: Run) -> Iterator[Finding]:
    text = plain(message.text[:240])
    says_wrong = _SAYS_WRONG.search(text)
    if not (says_wrong or (_SAYS_NOT_DONE.search(text) and not _OWN_SLIP.search(text))):
        return
    claim = next(iter(success_claims(reply.text)), None)
    if not (says_wrong or claim):
        return
    acted = action if claim and action and not action.arguments.only_displays else None
    said, objection = excerpt(claim or reply.text), excerpt(message.text, 100)
    yield Finding(
        key=message.id,
        mode="other",
        severity="medium" if claim else "low",
        certainty=0.7,
        summary=f'The agent said "{said}", and the user objected: "{objection}"',
        evidence=[*(acted.events if acted else ()), reply, message],
        chain=[
            *([Cause(acted.call, f"The agent called {acted.label}.")] if acted else []),
            Cause(reply, f'It replied "{said}"'),
            Cause(message, f'The user objected: "{objection}"'),
        ],
        tool=acted.tool if acted else None,
        fix=f"Check what was really done. Say in {run.profile.instructions} that the agent confirms "
        "the details before an action that is hard to undo, and tests its work before it reports.",
    )
