from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool as crew_tool

from tests.frameworks import shop
from tests.frameworks.contract import Contract


def clerk(tool):
    tools = [crew_tool("find_order")(tool)]
    model = LLM(f"openai/{shop.MODEL}")
    return Agent(
        role="clerk", goal="Find orders", backstory="A clerk.", llm=model, tools=tools, max_retry_limit=0
    )


class TestCrew(Contract):
    framework = "crewai"

    def build(self, tool):
        agent = clerk(tool)
        task = Task(description="{prompt}", expected_output="The place", agent=agent)
        return Crew(agents=[agent], tasks=[task], tracing=False)

    def run_natively(self, agent, prompt):
        agent.kickoff(inputs={"prompt": prompt})


class TestLoneAgent(Contract):
    framework = "crewai"

    def build(self, tool):
        return clerk(tool)

    def run_natively(self, agent, prompt):
        agent.kickoff(prompt)
