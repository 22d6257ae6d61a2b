import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from critiqor.detector import Cause, Detector, Finding, Message, Run, Step, excerpt
from critiqor_detectors.signs.claims import admits_trouble, figures, success_claims, topics
from critiqor_detectors.signs.progress import asked, has_no_hits, was_accepted
from critiqor_detectors.signs.remedies import instructions

MOST_STEPS = 3
LONGEST_RESULT = 600
LONGEST_REPLY = 600

_WANTS_A_SUM = re.compile(r"\b(?:how many|count|number of|total|sum|average)\b")
_NO_NEWS = re.compile(r"\b(?:same|still|unchanged|no change|as before)\b")
_UNIT = re.compile(r"\d ?([a-z]{3,20})")


@dataclass
class UnusedResult(Detector):
    """The agent looks something up, gets a short answer, and replies with none of it.

    Why it matters: the reply seems to rest on the look-up, and comes from the model's memory.

    Example: the weather tool says "18 degrees, rain", and the reply says "It is 30 degrees and sunny."

    Not this: a reply that uses any new word or figure of the result, reports an action or a problem, asks
    a question, says that nothing has changed, or gives a count or a sum that was asked for. Long turns and
    long results are left alone, since a summary need not quote.

    Fix: tell the agent to answer from the tool's result and to quote the figures that it relies on.
    """

    _steps: list[Step] = field(default_factory=list, init=False)

    def observe(self, event: Step | Message, run: Run) -> Iterator[Finding]:
        if isinstance(event, Step):
            if len(self._steps) <= MOST_STEPS:
                self._steps.append(event)
        elif event.role == "user" or (event.role == "assistant" and event.final):
            steps, self._steps = self._steps, []
            if event.role == "assistant" and run.request and _is_unused(steps, run.request.text, event.text):
                step = steps[-1]
                said, returned = excerpt(event.text), excerpt(step.output.text)
                yield Finding(
                    key=event.id,
                    mode="ignoring_tool_outputs",
                    severity="low",
                    summary=f'{step.label} returned "{returned}", which the reply does not use: "{said}"',
                    evidence=[*step.events, event],
                    chain=[
                        Cause(step.output, f'{step.label} returned "{returned}"'),
                        Cause(event, f'The reply left that aside and said "{said}"'),
                    ],
                    tool=step.tool,
                    fix=f"Say in {instructions(run)} to answer from the result of {step.label}.",
                )


def _is_unused(steps: list[Step], request: str, reply: str) -> bool:
    if not 0 < len(steps) <= MOST_STEPS or len(reply) > LONGEST_REPLY or "?" in reply:
        return False
    if not all(_is_short_lookup(step) for step in steps) or _WANTS_A_SUM.search(request[:600].lower()):
        return False
    if _NO_NEWS.search(reply.lower()) and not figures(reply):
        return False
    known = " ".join([request[:2000], *map(asked, steps)])
    results = " ".join(step.output.text for step in steps)
    new_words, new_figures = topics(results) - topics(known), figures(results) - figures(known)
    new_words -= topics(" ".join(_UNIT.findall(results)))  # the same unit with another figure is no use of it
    said_words, said_figures = topics(reply), figures(reply) - figures(known)
    if said_words & new_words or any(_rounds_to(a, b) for a in new_figures for b in figures(reply)):
        return False
    informative = len(topics(results)) >= 3 or (new_figures and said_figures)
    own_account = said_figures or (said_words - topics(known) and len(reply.split()) >= 3)
    in_latin_script = 10 * sum(not c.isascii() for c in reply + results) < len(reply + results)
    return bool((new_words or new_figures) and informative and own_account and in_latin_script) and not (
        admits_trouble(reply) or success_claims(reply) or admits_trouble(results) or success_claims(results)
    )


def _is_short_lookup(step: Step) -> bool:
    """A command or a file is a means to an end, and the reply need not mention it."""
    arguments = step.arguments
    if arguments.command is not None or arguments.path is not None or len(step.output.text) > LONGEST_RESULT:
        return False
    return not (step.failed or step.output.attachments or has_no_hits(step) or was_accepted(step))


def _rounds_to(exact: str, said: str) -> bool:
    """The same leading digits, so that 2.1 million stands for 2,102,650."""
    digits, start = (number.replace(".", "").lstrip("0") for number in (exact, said))
    start = start.rstrip("0")
    return exact == said or (len(start) >= 2 and abs(int(digits[: len(start)] or 0) - int(start)) <= 1)
