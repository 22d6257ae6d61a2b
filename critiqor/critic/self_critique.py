"""An agent that drafts, criticises, reflects and revises, and keeps what it learned."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from critiqor.critic.batch import in_parallel
from critiqor.critic.evidence import CRITIC, record
from critiqor.critic.judging import as_data
from critiqor.critic.memory import InsightMemory
from critiqor.critic.model import ModelLike, as_model
from critiqor.critic.reply import ModelError
from critiqor.critic.reviewer import DEFAULT_MODEL, PASS_MARK, Critic
from critiqor.critic.rubric import RubricLike
from critiqor.critic.threads import off_loop
from critiqor.errors import CritiqorError
from critiqor.events import RetryEvent
from critiqor.sdk.responses import response_text
from critiqor.wording import excerpt

SYSTEM_PROMPT = "You give accurate, complete and well-ordered answers, and say where your facts come from."
REFLECTOR = (
    "You coach the author of a response. From the feedback, say in one or two sentences what went wrong, "
    "as a lesson that would also help with similar tasks."
)
REVISER = (
    "Rewrite the original response to the task so that it meets the feedback and the reflection. Keep what "
    "was right. Reply with only the new response."
)

Cycle = dict[str, Any]


class SelfCritiqueAgent:
    """One model in three roles: author, critic and reflector. Scores here run from 0 to 1."""

    def __init__(
        self,
        agent_name: str = "self-critique-agent",
        system_prompt: str | None = None,
        model_name: ModelLike = DEFAULT_MODEL,
        max_cycles: int = 3,
        memory_capacity: int = 128,
        return_list: bool = False,
        return_dict: bool = False,
    ) -> None:
        if max_cycles < 1:
            raise CritiqorError(f"max_cycles must be at least 1, not {max_cycles}.")
        if return_list and return_dict:
            raise CritiqorError("Choose one of return_list and return_dict.")
        self.agent_name = agent_name
        self.system_prompt = SYSTEM_PROMPT if system_prompt is None else system_prompt
        self._model = as_model(model_name)
        self.model_name = self._model.name
        self.max_cycles = max_cycles
        self.memory = InsightMemory(memory_capacity)
        self.return_list = return_list
        self.return_dict = return_dict

    def draft(self, task: str, context: str | None = None) -> str:
        parts = [_checked(task)]
        if context:
            parts.append(f"Context:\n{context}")
        if lessons := self.memory.retrieve(task):
            parts.append("Lessons from earlier tasks:\n" + "\n".join(f"- {item.text}" for item in lessons))
        messages = [
            {"role": "system", "content": self.system_prompt},
            {"role": "user", "content": "\n\n".join(parts)},
        ]
        return self._say("author", messages)

    def critique(self, task: str, response: str, rubric: RubricLike = None) -> tuple[str, float | None]:
        """The feedback, and the critic's score divided by 10. The score is None if it was not judged."""
        verdict = Critic(self._model, rubric=rubric).review(task, response)
        if verdict.score is None:
            return f"Not judged: {verdict.problem}", None
        return verdict.suggestion or "Nothing to change.", verdict.score / 10

    def self_reflect(self, task: str, response: str, feedback: str) -> str:
        material = {"task": task, "response": response, "feedback": feedback}
        lesson = self._say("reflector", as_data(REFLECTOR, material))
        self.memory.add_lesson(lesson, task=task)
        return lesson

    def revise(self, task: str, original: str, feedback: str, reflection: str) -> str:
        parts = {"Task": task, "Original response": original, "Feedback": feedback, "Reflection": reflection}
        request = "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text)
        messages = [
            {"role": "system", "content": f"{self.system_prompt}\n\n{REVISER}"},
            {"role": "user", "content": request},
        ]
        return self._say("author", messages)

    def cycle(
        self, task: str, iteration: int = 0, previous: str | Cycle | None = None, rubric: RubricLike = None
    ) -> Cycle:
        """One round on `previous` (an answer, or the last cycle), or else on a new draft.

        `score` is that of `draft`, not of `revised`.
        """
        answer = previous.get("revised", previous) if isinstance(previous, dict) else previous
        found = self._judged(
            _checked(task), iteration, None if answer is None else response_text(answer), rubric
        )
        if found["score"] is not None:
            self._improve(found)
        return found

    def run(
        self, task: str, *, include_intermediates: bool = False, rubric: RubricLike = None
    ) -> str | list[Any] | dict[str, Any]:
        """The best answer that was scored; or its cycles; or the conversation, as the agent was set up."""
        history = self._history(task, rubric)
        if include_intermediates:
            return history
        best = max(history, key=lambda found: found["score"] or 0)
        if self.return_list:
            return self._conversation(history, best)
        if self.return_dict:
            conversation = self._conversation(history, best)
            return {"task": task, "answer": best["draft"], "score": best["score"], "messages": conversation}
        return str(best["draft"])

    async def arun(
        self, task: str, *, include_intermediates: bool = False, rubric: RubricLike = None
    ) -> str | list[Any] | dict[str, Any]:
        return await off_loop(
            partial(self.run, task, include_intermediates=include_intermediates, rubric=rubric)
        )

    def run_batch(
        self,
        tasks: Iterable[str],
        include_intermediates: bool = False,
        rubric: RubricLike = None,
        *,
        concurrency: int = 4,
        progress: Callable[[int, int], object] | None = None,
    ) -> list[Any]:
        """What `run` gives for each task, in order. A task that failed has its exception in its place.

        `progress` is told how many are done, and of how many. Without it, a terminal shows a bar.
        """
        if isinstance(tasks, str):
            raise CritiqorError("run_batch takes a list of tasks. For one task, use run.")
        self._model.check()
        run = partial(self.run, include_intermediates=include_intermediates, rubric=rubric)
        return in_parallel(run, list(tasks), concurrency, progress)

    def _history(self, task: str, rubric: RubricLike) -> list[Cycle]:
        """Up to `max_cycles` revisions. The last is scored too, so that a worse one is never returned."""
        history = [self._judged(task, 0, None, rubric)]
        while len(history) <= self.max_cycles:
            latest = history[-1]
            if latest["score"] is None or latest["score"] >= PASS_MARK / 10:
                break
            reason = f"The critic scored the answer {latest['score'] * 10:g} of 10."
            record(RetryEvent(attempt=len(history), reason=reason, trigger=CRITIC))
            try:
                self._improve(latest)
            except ModelError:  # it is in the run's evidence, and the answers so far still stand
                break
            history.append(self._judged(task, len(history), latest["revised"], rubric))
        return history

    def _judged(self, task: str, iteration: int, previous: str | None, rubric: RubricLike) -> Cycle:
        draft = self.draft(task) if previous is None else previous
        feedback, score = self.critique(task, draft, rubric)
        self.memory.add_trace(draft, task=task, score=score)
        return {
            "task": task,
            "draft": draft,
            "feedback": feedback,
            "reflection": "",
            "revised": draft,
            "score": score,
            "iteration": iteration,
        }

    def _improve(self, found: Cycle) -> None:
        task, draft, feedback = found["task"], found["draft"], found["feedback"]
        found["reflection"] = self.self_reflect(task, draft, feedback)
        found["revised"] = self.revise(task, draft, feedback, found["reflection"])

    def _say(self, role: str, messages: list[dict[str, str]]) -> str:
        return self._model.complete(messages, role=f"{self.agent_name}/{role}").text

    def _conversation(self, history: list[Cycle], best: Cycle) -> list[dict[str, str]]:
        turns = [("user", history[0]["task"])]
        for found in history:
            turns += [
                ("author", found["draft"]),
                ("critic", found["feedback"]),
                ("reflector", found["reflection"]),
            ]
        turns.append((self.agent_name, best["draft"]))
        return [{"role": role, "content": text} for role, text in turns if text]


def _checked(task: object) -> str:
    if not (isinstance(task, str) and task.strip()):
        raise CritiqorError(f"A task is the text of a request, not {excerpt(repr(task), 40)}.")
    return task
