"""The critic itself: it scores one answer."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from critiqor.critic.evidence import record_state
from critiqor.critic.judging import SCORE, TEXT, NotJudged, judge, score_in, text_in
from critiqor.critic.model import ModelLike, as_model
from critiqor.critic.rubric import Rubric, RubricLike, Verdict, as_rubric
from critiqor.critic.threads import off_loop
from critiqor.errors import CritiqorError
from critiqor.sdk.responses import response_text

DEFAULT_MODEL = "openai/gpt-4o"
PASS_MARK = 7.0
NEEDS_NO_SUGGESTION = 9
SHORTEST_COPY = 40
SUGGESTION = "the one concrete change that would help most"


class Critic:
    def __init__(
        self, model: ModelLike = DEFAULT_MODEL, *, rubric: RubricLike = None, threshold: float = PASS_MARK
    ) -> None:
        if not 1 <= threshold <= 10:
            raise CritiqorError(f"The threshold is a score from 1 to 10, not {threshold}.")
        self.model = as_model(model)
        self.rubric = as_rubric(rubric)
        self.threshold = threshold

    def review(self, task: str, answer: str) -> Verdict:
        """A model that fails gives "not judged", not an error."""
        return recorded_review(self, task, response_text(answer))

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


def recorded_review(critic: Critic, task: str, answer: str, **details: Any) -> Verdict:
    """`details` go into the run with the verdict."""
    form = {**dict.fromkeys((*critic.rubric.criteria, "score"), SCORE), "suggestion": TEXT}
    material = {"task": task, "answer": answer}
    found = judge(
        critic.model, _instructions(critic.rubric), material, partial(_verdict, critic, answer), form
    )
    verdict = Verdict(None, problem=found.reason) if isinstance(found, NotJudged) else found
    record_state("critic_verdict", **details, **asdict(verdict), **material)
    return verdict


def _instructions(rubric: Rubric) -> str:
    criteria = "\n".join(f"- {name}: {meaning}".rstrip(": ") for name, meaning in rubric.criteria.items())
    keys = "".join(f'"{name}": <1-10>, ' for name in rubric.criteria)
    return (
        f"You are a strict reviewer. Score the answer to the task on each criterion:\n{criteria}\n"
        f"Then give one overall score. {rubric.scale}\nReply with only this JSON object, filled in: "
        f'{{{keys}"score": <1-10>, "suggestion": <{SUGGESTION}>}}'
    )


def _verdict(critic: Critic, answer: str, fields: dict[str, Any]) -> Verdict:
    score = score_in(fields, "score")
    scores = {name: score_in(fields, name) for name in critic.rubric.criteria}
    spared = score >= max(critic.threshold, NEEDS_NO_SUGGESTION) and not fields.get("suggestion")
    suggestion = "" if spared else text_in(fields, "suggestion")
    # Held to a schema, a model too weak to judge fills in any scores and copies the form or the answer.
    if suggestion.strip("<>.").lower() == SUGGESTION:
        raise ValueError('"suggestion" repeats the instructions, and must say what to change')
    if suggestion and _copies(suggestion, answer):
        raise ValueError('"suggestion" repeats the answer, and must say what to change')
    return Verdict(score, score >= critic.threshold, scores, suggestion)


def _copies(suggestion: str, answer: str) -> bool:
    """A few words, such as "None", can be in the answer by chance."""
    suggestion, answer = (" ".join(text.split()) for text in (suggestion, answer))
    return suggestion == answer or (len(suggestion) >= SHORTEST_COPY and suggestion in answer)
