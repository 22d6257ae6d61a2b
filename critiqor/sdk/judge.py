"""A model's second opinion. It can fill in a dimension or lower a score, and never raises the trust score."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from critiqor.critic.judging import SCORE, NotJudged, judge, score_in
from critiqor.critic.model import Model
from critiqor.masking import mask
from critiqor.sdk.assessment import CONFIDENT_FROM, recommendation
from critiqor.sdk.result import CritiqorResult
from critiqor.sdk.values import as_text
from critiqor.sdk.vocabulary import DIMENSIONS, trust_level

OUTPUTS_SHOWN = 40
CHARACTERS_OF_EACH = 2000
CONFIDENCE_GAINED = 10
CONFIDENCE_LOST = 20

INSTRUCTIONS = (
    "You assess an AI agent's response to a prompt, given the results of its tools. Score each of these from "
    f"1 (worst) to 10 (best): {', '.join(DIMENSIONS)}. For hallucination, 10 means that nothing is made up. "
    "Reply with one JSON object that has exactly those keys, each with a number."
)


def judged(result: CritiqorResult, model: Model) -> CritiqorResult:
    evidence, critique = result.evidence, result.critique
    material = {
        "prompt": mask(evidence.prompt)[0],
        "response": mask(evidence.response)[0],
        "tool_results": [
            mask(f"{output.tool}: {as_text(output.error or output.output)}")[0][:CHARACTERS_OF_EACH]
            for output in evidence.tool_outputs[-OUTPUTS_SHOWN:]
        ],
    }
    verdict = judge(model, INSTRUCTIONS, material, _scores, dict.fromkeys(DIMENSIONS, SCORE))
    trust = result.confidence
    if isinstance(verdict, NotJudged):
        note = f"The judge gave no verdict: {verdict.reason}"
        confidence = max(0, min(result.evaluation_confidence - CONFIDENCE_LOST, CONFIDENT_FROM - 1))
        trust = min(trust, CONFIDENT_FROM)
    else:
        note = f"{model.name} judged the response, and gave the dimensions that the evidence cannot show."
        confidence = min(100, result.evaluation_confidence + CONFIDENCE_GAINED)
        trust = min(trust, round(fmean(verdict.values())))
        scores: dict[str, Any] = {
            name: verdict[name] if name in critique.unmeasured else min(own, verdict[name])
            for name, own in critique.scores.items()
        }
        critique = replace(critique, **scores, unmeasured=())
    return replace(
        result,
        confidence=trust,
        trust_level=trust_level(trust),
        critique=replace(critique, summary=f"{critique.summary} {note}", findings=[*critique.findings, note]),
        evaluation_confidence=confidence,
        deployment_recommendation=recommendation(trust, confidence, result.failure_causes),
    )


def _scores(fields: dict[str, Any]) -> dict[str, int]:
    return {name: round(10 * score_in(fields, name)) for name in DIMENSIONS}
