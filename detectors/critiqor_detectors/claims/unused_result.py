from collections.abc import Iterator
from dataclasses import dataclass

from critiqor.detector import Detector, Finding, Prose, Run, Step, Turn, excerpt, regex
from critiqor_detectors.claims.mismatch import mismatch

MOST_STEPS = 3
LONGEST_RESULT = 600
LONGEST_REPLY = 600

_WANTS_A_SUM = regex(r"\b(?:how many|count|number of|total|sum|average)\b")
_NO_NEWS = regex(r"\b(?:same|still|unchanged|no change|as before)\b")
_UNIT = regex(r"\d ?([a-z]{3,20})")


@dataclass
class UnusedResult(Detector):
    """The agent looks something up, gets a short answer, and replies with none of it.

    Why it matters: the reply seems to rest on the look-up, and comes from the model's memory.

    Example: the weather tool says "18 degrees, rain", and the reply says "It is 30 degrees and sunny."

    Not this: a reply that uses any new word or figure of the result, reports an action or a problem, asks
    a question, says that nothing has changed, or gives a count or a sum that was asked for. Long turns and
    long results are left alone, since a summary need not quote.

    Fix: tell the agent to answer from the tool's result and to quote the figures that it relies on.

    Instruction: Answer from the result of your look-up, and quote the figures that you rely on.
    """

    def observe(self, turn: Turn, run: Run) -> Iterator[Finding]:
        if turn.reply and turn.request and 0 < len(turn.steps) <= MOST_STEPS and _is_unused(turn):
            step = turn.steps[-1]
            said, showed = excerpt(turn.reply.text), f'returned "{excerpt(step.text)}"'
            summary = f'{step.label} {showed}, which the reply does not use: "{said}"'
            fix = f"Say in {run.profile.instructions} to answer from the result of {step.label}."
            yield mismatch(step, showed, turn.reply, said, severity="low", summary=summary, fix=fix)


def _is_unused(turn: Turn) -> bool:
    said = turn.said
    if len(said.text) > LONGEST_REPLY or "?" in said.text or not all(map(_is_short_lookup, turn.steps)):
        return False
    if _WANTS_A_SUM.search(turn.asked.plain[:600]) or (_NO_NEWS.search(said.plain) and not said.figures):
        return False
    known = Prose(" ".join([*(step.subject for step in turn.steps), turn.asked.text[:2000]]))
    results = Prose(" ".join(step.text for step in turn.steps))
    # The same unit with another figure is no use of the result.
    new_words = results.stems - known.stems - Prose(" ".join(_UNIT.findall(results.text))).stems
    new_figures, own_figures = results.figures - known.figures, said.figures - known.figures
    if said.stems & new_words or any(_rounds_to(a, b) for a in new_figures for b in said.figures):
        return False
    informative = (new_words or new_figures) and (len(results.stems) >= 3 or (new_figures and own_figures))
    own_account = own_figures or (said.stems - known.stems and len(said.text.split()) >= 3)
    both = said.text + results.text
    is_report = any(text.admits_trouble or text.successes for text in (said, results))
    return (
        bool(informative and own_account)
        and 10 * sum(not c.isascii() for c in both) < len(both)
        and not is_report
    )


def _is_short_lookup(step: Step) -> bool:
    """A command or a file is a means to an end, and the reply need not mention it."""
    if step.arguments.command is not None or step.arguments.path or len(step.text) > LONGEST_RESULT:
        return False
    return not (step.failed or step.output.attachments or step.no_hits or step.accepted)


def _rounds_to(exact: str, said: str) -> bool:
    """The same leading digits, so that 2.1 million stands for 2,102,650."""
    digits, start = (number.replace(".", "").lstrip("0") for number in (exact, said))
    start = start.rstrip("0")
    return exact == said or (len(start) >= 2 and abs(int(digits[: len(start)] or 0) - int(start)) <= 1)
