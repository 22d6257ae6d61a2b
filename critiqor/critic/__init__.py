"""Judging and improving an agent's answers. It is optional: the monitor never needs a model."""

from critiqor.critic.guardrails import Guardrails
from critiqor.critic.loop import CriticLoop, LoopResult
from critiqor.critic.memory import InsightMemory
from critiqor.critic.model import Model
from critiqor.critic.reply import ModelError, Reply
from critiqor.critic.reviewer import Critic
from critiqor.critic.rubric import Rubric, Verdict
from critiqor.critic.self_critique import SelfCritiqueAgent

__all__ = [
    "Critic",
    "CriticLoop",
    "Guardrails",
    "InsightMemory",
    "LoopResult",
    "Model",
    "ModelError",
    "Reply",
    "Rubric",
    "SelfCritiqueAgent",
    "Verdict",
]
