"""What is particular to each agent framework. Their tools are the user's own, so only the fixes differ."""

from typing import ClassVar

from critiqor.agent import Profile


class AutoGenProfile(Profile):
    title = "AutoGen"
    instructions = "the agent's `system_message`"
    fixes: ClassVar[dict[str, str]] = {
        "turn_limit": "Lower the agent's `max_tool_iterations`, or the team's `max_turns`.",
        "peer_limit": "Give the team a `max_turns` or a `termination_condition`.",
    }


class CrewAIProfile(Profile):
    title = "CrewAI"
    fixes: ClassVar[dict[str, str]] = {"turn_limit": "Lower the agent's `max_iter`."}


class LangChainProfile(Profile):
    title = "LangChain"
    fixes: ClassVar[dict[str, str]] = {"turn_limit": "Lower the agent's `recursion_limit`."}


class OpenAIAgentsProfile(Profile):
    title = "OpenAI Agents SDK"
    fixes: ClassVar[dict[str, str]] = {"turn_limit": "Lower `max_turns` on the runner."}


class PydanticAIProfile(Profile):
    title = "Pydantic AI"
    fixes: ClassVar[dict[str, str]] = {"turn_limit": "Set `request_limit` in `UsageLimits`."}
