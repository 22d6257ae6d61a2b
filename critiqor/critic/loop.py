"""The critic loop: ask, score, and ask again with the feedback."""

import uuid
from dataclasses import dataclass
from typing import Any, Literal

from critiqor.critic.evidence import CRITIC, record, record_state
from critiqor.critic.guardrails import Guardrails, Stage
from critiqor.critic.model import ModelLike
from critiqor.critic.reviewer import DEFAULT_MODEL, Critic, recorded_review
from critiqor.critic.rubric import Verdict
from critiqor.critic.spend import Spend, metered
from critiqor.critic.threads import off_loop
from critiqor.errors import CritiqorError
from critiqor.events import ErrorEvent, Message, RetryEvent
from critiqor.plugins import describe_failure
from critiqor.sdk.calling import acall_agent, call_agent
from critiqor.sdk.responses import response_text

Stop = Literal["passed", "attempts", "spend", "cost_unknown", "not_judged", "agent_failed", "blocked"]


@dataclass(frozen=True)
class Attempt:
    number: int
    answer: str
    verdict: Verdict


@dataclass(frozen=True)
class LoopResult:
    answer: str
    """The best attempt's, or the guardrails' message if there is no attempt that may be shown."""
    verdict: Verdict
    changed: bool
    """Whether `answer` differs from what the agent said first."""
    stopped: Stop
    attempts: tuple[Attempt, ...]
    spend: Spend
    blocked_by: tuple[str, ...] = ()


class CriticLoop:
    """Wraps anything with `run`, `invoke`, `generate` or `__call__`.

    The caps count every call to a `Model` during the loop, and are checked before each retry.
    """

    def __init__(
        self,
        agent: Any,
        critic: Critic | ModelLike = DEFAULT_MODEL,
        *,
        max_attempts: int = 3,
        max_tokens: int | None = 200_000,
        max_cost: float | None = None,
        guardrails: Guardrails | None = None,
    ) -> None:
        if max_attempts < 1 or not all(cap is None or cap > 0 for cap in (max_tokens, max_cost)):
            raise CritiqorError("max_attempts must be at least 1, and max_tokens and max_cost above 0.")
        if not isinstance(guardrails, Guardrails | None):
            raise CritiqorError(
                "Give guardrails as Guardrails(), or as Guardrails([...]) with detectors' names."
            )
        self.agent = agent
        self.critic = critic if isinstance(critic, Critic) else Critic(critic)
        self.max_attempts = max_attempts
        self.max_tokens = max_tokens
        self.max_cost = max_cost
        self.guardrails = guardrails

    def run(self, task: str, *args: Any, **kwargs: Any) -> LoopResult:
        """Extra arguments go to the agent."""
        with metered() as spend:
            progress = _Progress(self, task, spend)
            prompt = progress.begin()
            while prompt is not None:
                try:
                    response = call_agent(self.agent, prompt, *args, **kwargs)
                except Exception as error:
                    progress.agent_failed(error)
                    break
                prompt = progress.take(response)
            return progress.result()

    async def arun(self, task: str, *args: Any, **kwargs: Any) -> LoopResult:
        with metered() as spend:
            progress = _Progress(self, task, spend)
            prompt = await off_loop(progress.begin)
            while prompt is not None:
                try:
                    response = await acall_agent(self.agent, prompt, *args, **kwargs)
                except Exception as error:
                    progress.agent_failed(error)
                    break
                prompt = await off_loop(progress.take, response)
            return progress.result()


class _Progress:
    """One task's way through the loop. `begin` and `take` give the agent's next prompt, or None to stop."""

    def __init__(self, loop: CriticLoop, task: str, spend: Spend) -> None:
        self._loop, self._task, self._spend = loop, task, spend
        self._id = uuid.uuid4().hex[:8]
        self._attempts: list[Attempt] = []
        self._stopped: Stop = "blocked"
        self._blocked_by: tuple[str, ...] = ()

    def begin(self) -> str | None:
        self._loop.critic.model.check()  # before the agent spends anything
        return None if self._blocks(self._task, "input") else self._task

    def take(self, response: Any) -> str | None:
        answer = response_text(response)
        if self._blocks(answer, "output"):
            return None
        number = len(self._attempts) + 1
        verdict = recorded_review(self._loop.critic, self._task, answer, loop=self._id, attempt=number)
        self._attempts.append(Attempt(number, answer, verdict))
        if stop := self._reason_to_stop(verdict):
            self._stopped = stop
            return None
        best = self._best()
        prompt = (
            f"{self._task}\n\nYour earlier answer:\n{best.answer}\n\n"
            f"A reviewer scored it {best.verdict.score:g} of 10 and suggests: {best.verdict.suggestion}\n"
        )
        if best.number != number:
            prompt += f"A later try was no better. Of that one the reviewer said: {verdict.suggestion}\n"
        prompt += "Give a complete, improved answer, without mentioning the review."
        reason = f"The critic scored the answer {verdict.score:g} of 10."
        record(RetryEvent(attempt=number, reason=reason, trigger=CRITIC))
        # As a new request, so that calls which the agent makes again do not read as a loop.
        record(Message(role="user", text=prompt, trigger=CRITIC))
        return prompt

    def agent_failed(self, error: Exception) -> None:
        if not self._attempts:
            raise error
        self._stopped = "agent_failed"
        record(ErrorEvent(message=describe_failure(error)))

    def result(self) -> LoopResult:
        attempts = tuple(self._attempts)
        if self._loop.guardrails and not attempts:
            verdict = Verdict(None, problem=f"Blocked by {', '.join(self._blocked_by)}.")
            answer, changed, returned = self._loop.guardrails.message, True, None
        else:
            best = self._best()
            answer, verdict, returned = best.answer, best.verdict, best.number
            changed = answer != attempts[0].answer
        record_state(
            "critic_result",
            loop=self._id,
            attempts=len(attempts),
            returned=returned,
            changed=changed,
            stopped=self._stopped,
        )
        return LoopResult(answer, verdict, changed, self._stopped, attempts, self._spend, self._blocked_by)

    def _best(self) -> Attempt:
        """Of equals the earliest, so that a retry has to earn its place."""
        return max(self._attempts, key=lambda attempt: attempt.verdict.score or 0)

    def _blocks(self, text: str, stage: Stage) -> bool:
        if self._loop.guardrails and (check := self._loop.guardrails.check(text, stage)).blocked:
            self._blocked_by = check.flagged + check.unchecked
        return bool(self._blocked_by)

    def _reason_to_stop(self, verdict: Verdict) -> Stop | None:
        loop, spend, made = self._loop, self._spend, len(self._attempts)
        if verdict.score is None:
            return "not_judged"
        if verdict.passed:
            return "passed"
        if made >= loop.max_attempts:
            return "attempts"
        if loop.max_cost is not None and spend.cost is None:
            return "cost_unknown"
        with_one_more = (made + 1) / made
        for spent, cap in ((spend.tokens, loop.max_tokens), (spend.cost or 0, loop.max_cost)):
            if cap is not None and spent * with_one_more > cap:
                return "spend"
        return None
