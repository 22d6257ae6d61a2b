import asyncio

from agents import Agent, AgentHooks, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool, handoff
from openai import AsyncOpenAI

from critiqor import Critiqor, attach_critiqor
from tests.frameworks import shop
from tests.frameworks.contract import Contract


class TestOpenAIAgents(Contract):
    framework = "openai-agents"

    def build(self, tool):
        model = OpenAIChatCompletionsModel(shop.MODEL, AsyncOpenAI())
        return Agent(name="clerk", model=model, tools=[function_tool(tool)])

    def run_natively(self, agent, prompt):
        async def stream():
            async for _ in Runner.run_streamed(agent, prompt).stream_events():
                pass

        agent.model = OpenAIChatCompletionsModel(shop.MODEL, AsyncOpenAI())  # a client serves one event loop
        asyncio.run(stream())

    def test_a_call_to_an_unknown_tool_is_a_failed_call(self):
        config = RunConfig(tool_not_found_behavior="return_error_to_model")
        result = Critiqor.auto_attach(self.build(shop.find_order)).run(shop.STUMBLING, run_config=config)
        shop.assert_captured_once(result.diagnosis, calls=2, failed=1)

    def test_the_users_own_hooks_still_fire(self):
        seen = []

        class Theirs(AgentHooks):
            async def on_tool_end(self, context, agent, tool, result):
                seen.append(result)

        agent = self.build(shop.find_order)
        agent.hooks = Theirs()
        shop.assert_healthy(Critiqor.auto_attach(agent).run(shop.HEALTHY).diagnosis)
        assert len(seen) == 2

    def test_agents_that_are_handed_over_to_are_observed(self):
        clerk = self.build(shop.find_order)
        with attach_critiqor(Agent(name="desk", handoffs=[handoff(clerk)])) as tracer:
            self.run_natively(clerk, shop.HEALTHY)
        assert len(tracer.finish().tool_calls) == 2
        assert clerk.hooks is None
