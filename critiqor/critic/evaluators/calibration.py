"""Evaluators of the critic itself."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from critiqor.critic.evaluator import Case, Evaluator, Outcome
from critiqor.critic.model import Model
from critiqor.critic.reviewer import PASS_MARK, Critic
from critiqor.masking import mask
from critiqor.wording import counted

REPEATS = 3
TOLERATED_GAP = 2
WIDEST_GAP = 9
NO_ANSWER = Outcome("not_applicable", "There is no answer to score.")

Results = Sequence[tuple[Case, Outcome]]


class CriticAgreement(Evaluator):
    """The critic and a second judge agree on pass or fail, and to within two points."""

    models_needed = 2
    by_default = False

    def evaluate(self, case: Case) -> Outcome:
        if not case.answer:
            return NO_ANSWER
        scores = _scores([(model, case.task, case.answer) for model in self.models[:2]])
        if isinstance(scores, Outcome):
            return scores
        critic, second = scores
        reason = f"The critic gave {critic:g} and the second judge {second:g}."
        return _closeness(scores, reason, critic=critic, second=second)

    def summarize(self, results: Results) -> str:
        pairs = [(outcome.figures["critic"], outcome.figures["second"]) for _, outcome in results]
        passes = [(critic >= PASS_MARK, second >= PASS_MARK) for critic, second in pairs]
        same = sum(critic == second for critic, second in passes)
        rates = [fmean(column) for column in zip(*passes, strict=True)]
        chance = rates[0] * rates[1] + (1 - rates[0]) * (1 - rates[1])
        kappa = f"{(same / len(pairs) - chance) / (1 - chance):.2f}" if chance < 1 else "undefined"
        leniency = [critic - second for critic, second in pairs]
        return (
            f"Same side of the pass mark in {same} of {len(pairs)} (Cohen's kappa {kappa}). "
            f"The critic's score minus the second judge's: {_by_topic(results, leniency, '+.1f')}."
        )


class CriticSteadiness(Evaluator):
    """Three scores of one answer agree on pass or fail, and to within two points."""

    models_needed = 1
    by_default = False

    def evaluate(self, case: Case) -> Outcome:
        if not case.answer:
            return NO_ANSWER
        scores = _scores([(self.models[0], case.task, case.answer)] * REPEATS)
        if isinstance(scores, Outcome):
            return scores
        reason = f"The critic gave {', '.join(f'{score:g}' for score in scores)}."
        return _closeness(scores, reason, mean=fmean(scores), spread=max(scores) - min(scores))

    def summarize(self, results: Results) -> str:
        means, spreads = ([outcome.figures[name] for _, outcome in results] for name in ("mean", "spread"))
        return (
            f"Score: {_by_topic(results, means, '.1f')}. "
            f"Spread between repeats: {_by_topic(results, spreads, '.1f')}."
        )


class RetryGain(Evaluator):
    """The answer returned after retries is better than the first, to a judge that did not pick it."""

    models_needed = 2
    by_default = False

    def evaluate(self, case: Case) -> Outcome:
        if not case.retries:
            return Outcome("not_applicable", "The critic asked for no retry.")
        gains = []
        for retry in case.retries:
            if retry.returned == retry.first:
                gains.append(0.0)
                continue
            # The critic's own scores would show a gain by construction: it kept the highest.
            scores = _scores([(self.models[1], retry.task, text) for text in (retry.first, retry.returned)])
            if isinstance(scores, Outcome):
                return scores
            gains.append(scores[1] - scores[0])
        gain = fmean(gains)
        reason = f"To the second judge, retrying changed the score by {gain:+.1f}."
        helped = fmean(gain > 0 for gain in gains)
        return Outcome("passed" if gain > 0 else "failed", reason, helped, figures={"gain": gain})

    def summarize(self, results: Results) -> str:
        gains = [outcome.figures["gain"] for _, outcome in results]
        better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
        return (
            f"Retries helped in {better} and hurt in {worse} of {counted(len(gains), 'case')}. "
            f"Change in score: {_by_topic(results, gains, '+.1f')}."
        )


def _scores(requests: Sequence[tuple[Model, str, str]]) -> list[float] | Outcome:
    scores = []
    for model, task, answer in requests:
        verdict = Critic(model).review(mask(task)[0], mask(answer)[0])
        if verdict.score is None:
            return Outcome("not_judged", verdict.problem or "")
        scores.append(verdict.score)
    return scores


def _closeness(scores: list[float], reason: str, **figures: float) -> Outcome:
    low, high = min(scores), max(scores)
    close = high - low <= TOLERATED_GAP and (low >= PASS_MARK) == (high >= PASS_MARK)
    return Outcome("passed" if close else "failed", reason, 1 - (high - low) / WIDEST_GAP, figures=figures)


def _by_topic(results: Results, values: Sequence[float], form: str) -> str:
    topics = defaultdict(list)
    for (case, _), value in zip(results, values, strict=True):
        if case.topic:
            topics[case.topic].append(value)
    parts = [f"{topic} {fmean(own):{form}} (n={len(own)})" for topic, own in sorted(topics.items())]
    return "; ".join([f"{fmean(values):{form}} on average", *parts])
