"""The evaluators that put one question to a model."""

from critiqor.critic.evaluator import Case, Evaluator, Outcome
from critiqor.critic.evaluators.grading import graded


class Helpfulness(Evaluator):
    """The replies give the user what they need, clearly."""

    models_needed = 1

    def evaluate(self, case: Case) -> Outcome:
        if not case.answer.strip():
            return Outcome.of(False, "The agent gave no answer.")
        question = "How helpful are its replies, as the user sees them: relevant, clear and ready to use?"
        return graded(self.models[0], question, case, case.of("user", "reply"), reference=case.reference)


class GoalSuccess(Evaluator):
    """What the user wanted was achieved, going by the tools' results."""

    models_needed = 1

    def evaluate(self, case: Case) -> Outcome:
        if not case.task:
            return Outcome("not_judged", "The evidence holds no request from the user.")
        question = (
            "Were all of the user's goals achieved? Trust the tools' results over what the agent says of "
            "itself. If there is a reference answer, the agent's must agree with it."
        )
        return graded(self.models[0], question, case, case.entries, reference=case.reference)


class ToolSelection(Evaluator):
    """Each call was the right tool with the right arguments, and no needed call was left out."""

    models_needed = 1

    def evaluate(self, case: Case) -> Outcome:
        if not (case.tools_used or case.tools_offered):
            return Outcome("not_applicable", "No tool was called or on offer.")
        question = (
            "Given what it knew at each point, did it call the right tools with the right arguments, with no "
            "needless call and no needed call left out?"
        )
        return graded(self.models[0], question, case, case.entries, tools_on_offer=case.tools_offered)
