from dataclasses import replace

from critiqor.critic.evaluator import Case, Entry, Evaluator, Outcome
from critiqor.critic.evaluators.facts import Fact, Sources, facts_in
from critiqor.critic.evaluators.grading import graded
from critiqor.wording import counted, excerpt

MOST_FACTS = 500
"""In one reply."""
QUESTION = (
    "Is every factual claim in its replies borne out by the tools' results, the user or the system prompt? "
    "Correct arithmetic, conversions and common knowledge count as borne out. A word-for-word check did not "
    "find the items listed under not_found, so look at those first."
)


class Faithfulness(Evaluator):
    """The numbers, names and links in the replies come from what the agent was shown."""

    def evaluate(self, case: Case) -> Outcome:
        if not (case.of("result", "system") and case.answer):
            return Outcome("not_applicable", "There is no answer, or no tool result to check it against.")
        total, missing = _unsupported(case)
        names = list(dict.fromkeys(excerpt(fact.text, 80) for fact, _ in missing))
        if not self.models:
            return _literal(case, total, missing, names)
        outcome = graded(self.models[0], QUESTION, case, case.entries, not_found=names[:40])
        if outcome.status == "not_judged":
            literal = _literal(case, total, missing, names).reason
            return replace(outcome, reason=f"{outcome.reason} Without the model: {literal}")
        return replace(outcome, evidence=[reply for _, reply in missing] or outcome.evidence)


def _unsupported(case: Case) -> tuple[int, list[tuple[Fact, Entry]]]:
    """Each reply is held against what came before it."""
    sources, total, missing = Sources(), 0, []
    for entry in case.entries:
        if entry.kind == "reply":
            sources.add_glosses(entry.text)
            facts = list(dict.fromkeys(facts_in(entry.text)))[:MOST_FACTS]
            total += len(facts)
            missing += [(fact, entry) for fact in sources.unsupported(facts)] if facts else []
        elif entry.kind in ("system", "user", "result"):
            sources.add(entry.text)
    return total, missing


def _literal(case: Case, total: int, missing: list[tuple[Fact, Entry]], names: list[str]) -> Outcome:
    if not total:
        return Outcome("not_applicable", "The replies hold no number, name or link.")
    checked = counted(total, "number, name or link", "numbers, names and links")
    if not missing:
        return Outcome.of(True, f"Checked {checked}, and found a source for each.")
    reason = f"Checked {checked}, and found no source for: {'; '.join(names[:10])}."
    replies = [reply for _, reply in missing]
    if not (case.complete and all(entry.whole for entry in case.of("system", "user", "result"))):
        return Outcome("not_judged", f"{reason} The agent saw more than the evidence holds.", None, replies)
    return Outcome("failed", reason, 1 - len(missing) / total, replies)
