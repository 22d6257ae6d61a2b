import asyncio
from functools import wraps

from pydantic_ai import Agent, ModelRetry

from tests.frameworks import shop
from tests.frameworks.contract import Contract


class TestPydanticAI(Contract):
    framework = "pydantic-ai"

    def build(self, tool):
        @wraps(tool)
        def asking_again(order):
            try:
                return tool(order)
            except LookupError as error:
                raise ModelRetry(str(error)) from error

        return Agent(f"openai-chat:{shop.MODEL}", name="clerk", tools=[asking_again], retries=20)

    def run_natively(self, agent, prompt):
        async def stream():
            async with agent, agent.run_stream(prompt) as result:
                await result.get_output()

        asyncio.run(stream())
