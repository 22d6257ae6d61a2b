import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

from tests.frameworks import shop
from tests.frameworks.contract import Contract


class TestAgent(Contract):
    framework = "autogen"

    def build(self, tool):
        client = OpenAIChatCompletionClient(model=shop.MODEL)
        return AssistantAgent("clerk", client, tools=[tool], max_tool_iterations=20)

    def run_natively(self, agent, prompt):
        async def stream():
            async for _ in agent.run_stream(task=prompt):
                pass

        self.loop = getattr(self, "loop", None) or asyncio.new_event_loop()  # a team serves one event loop
        self.loop.run_until_complete(stream())


class TestTeam(TestAgent):
    def build(self, tool):
        return RoundRobinGroupChat([super().build(tool)], max_turns=1)
