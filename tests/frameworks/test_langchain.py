import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from critiqor import Critiqor, CritiqorError, attach_critiqor
from tests.frameworks import shop
from tests.frameworks.contract import Contract


def model():
    return ChatOpenAI(model=shop.MODEL, use_responses_api=False)


class TestLangGraph(Contract):
    framework = "langchain"

    def build(self, tool):
        bound = model().bind_tools([tool])
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
        graph.add_node("tools", ToolNode([tool], handle_tool_errors=True))
        graph.add_edge(START, "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", tools_condition).compile()

    def run_natively(self, agent, prompt):
        list(agent.stream({"messages": [("user", prompt)]}, stream_mode="messages"))

    def test_the_users_own_callbacks_still_fire(self):
        theirs = UsageMetadataCallbackHandler()
        result = Critiqor.auto_attach(self.build(shop.find_order)).run(shop.HEALTHY, {"callbacks": [theirs]})
        shop.assert_healthy(result.diagnosis)
        assert theirs.usage_metadata[shop.MODEL]["output_tokens"] == 3 * shop.OUTPUT_TOKENS


class TestLangChain(Contract):
    framework = "langchain"

    def build(self, tool):
        return create_agent(model(), [tool], middleware=[ToolRetryMiddleware(max_retries=0)])

    def run_natively(self, agent, prompt):
        agent.invoke({"messages": [{"role": "user", "content": prompt}]})


def test_a_plain_chain_is_observed():
    chain = ChatPromptTemplate([("user", "{question}")]) | model() | StrOutputParser()
    with attach_critiqor(chain) as tracer:
        chain.batch([{"question": shop.HEALTHY}])
    evidence = tracer.finish()
    assert evidence.metrics.token_usage["output_tokens"] == shop.OUTPUT_TOKENS
    assert evidence.prompt == shop.HEALTHY
    assert "invoke" not in vars(chain)


def test_a_graph_that_is_not_compiled_is_refused():
    with pytest.raises(CritiqorError, match="compiled graph"):
        attach_critiqor(StateGraph(MessagesState))
