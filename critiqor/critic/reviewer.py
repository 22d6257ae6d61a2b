"""The critic itself: it scores one answer."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from critiqor.critic.evidence import record_state
from critiqor.critic.judging import NotJudged, judge
from critiqor.critic.model import ModelLike, as_model
from critiqor.critic.rubric import RubricLike, Verdict, as_rubric
from critiqor.critic.threads import off_loop
from critiqor.errors import CritiqorError

DEFAULT_MODEL = "openai/gpt-4o"
PASS_MARK = 7.0


class Critic:
    def __init__(
        self, model: ModelLike = DEFAULT_MODEL, *, rubric: RubricLike = None, threshold: float = PASS_MARK
    ) -> None:
        if not 1 <= threshold <= 10:
            raise CritiqorError(f"The threshold is a score from 1 to 10, not {threshold}.")
        self.model = as_model(model)
        self.rubric = as_rubric(rubric)
        self.threshold = threshold

    def review(self, task: str, answer: str, **details: Any) -> Verdict:
        """A model that fails gives "not judged", not an error. `details` are recorded with the verdict."""
        found = judge(
            self.model,
            self.rubric.instructions,
            {"task": task, "answer": answer},
            lambda fields: self.rubric.read(fields, self.threshold),
            self.rubric.reply_fields,
        )
        verdict = Verdict(None, problem=found.reason) if isinstance(found, NotJudged) else found
        record_state("critic_verdict", **{**details, **asdict(verdict), "task": task, "answer": answer})
        return verdict

    async def areview(self, task: str, answer: str) -> Verdict:
        return await off_loop(self.review, task, answer)

    def as_tool(self) -> Callable[[str, str], str]:
        """A plain function with a docstring, which is what frameworks make a tool from."""

        def review_answer(task: str, answer: str) -> str:
            """Score an answer from 1 to 10 and get one suggestion. If it failed, improve it and ask again.

            Args:
                task: The question or task, in full.
                answer: The answer to score, in full.
            """
            verdict = self.review(task, answer)
            return json.dumps({"verdict": verdict.label, **asdict(verdict)}, ensure_ascii=False)

        return review_answer

    def tool_schema(self) -> dict[str, Any]:
        """`as_tool()`'s function, described for a chat completions request."""
        tool = self.as_tool()
        return {
            "type": "function",
            "function": {
                "name": tool.__name__,
                "description": (tool.__doc__ or "").partition("\n")[0],
                "parameters": {
                    "type": "object",
                    "properties": {"task": {"type": "string"}, "answer": {"type": "string"}},
                    "required": ["task", "answer"],
                },
            },
        }
