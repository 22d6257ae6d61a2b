"""The few lines that sum up a run in the terminal."""

from critiqor.cli.terminal import say, warn
from critiqor.diagnosis import Diagnosis
from critiqor.wording import counted, dollars


def say_outcome(diagnosis: Diagnosis) -> None:
    cost = diagnosis.cost_analysis
    spend = f", {counted(cost.tokens.total, 'token')}, cost {dollars(cost.total_cost)}" if cost.tokens else ""
    readiness = diagnosis.readiness.replace("_", " ")
    say(f"{diagnosis.run_id}: trust {diagnosis.trust_score}/100, {readiness}{spend}")
    say(f"  {diagnosis.executive_summary}")
    if diagnosis.primary_diagnosis:
        say(f"  Fix: {diagnosis.recommended_action}")
    for detector in diagnosis.detectors:
        if detector.error:
            warn(f"  Detector {detector.name} was switched off: {detector.error}")
