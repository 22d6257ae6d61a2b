from types import SimpleNamespace

import pytest

from critiqor.reading.usage import token_usage
from critiqor.sdk.trace import events_of

SPELLINGS = {
    "OpenAI chat": {
        "prompt_tokens": 100,
        "completion_tokens": 5,
        "prompt_tokens_details": {"cached_tokens": 40},
    },
    "OpenAI reasoning": {
        "input_tokens": 100,
        "output_tokens": 5,
        "total_tokens": 105,
        "input_tokens_details": {"cached_tokens": 40},
        "output_tokens_details": {"reasoning_tokens": 3},
    },
    "xAI": {
        "prompt_tokens": 100,
        "completion_tokens": 3,
        "total_tokens": 105,
        "prompt_tokens_details": {"cached_tokens": 40},
        "completion_tokens_details": {"reasoning_tokens": 2},
    },
    "Anthropic": {"input_tokens": 60, "output_tokens": 5, "cache_read_input_tokens": 40},
    "Anthropic in full": {
        "input_tokens": "60",
        "output_tokens": 5.0,
        "cache_read_input_tokens": 40,
        "cache_creation": {},
    },
    "LiteLLM": {"prompt_tokens": 100, "completion_tokens": 5, "cache_read_input_tokens": 40},
    "Bedrock": {"inputTokens": 60, "outputTokens": 5, "cacheReadInputTokens": 40},
    "Gemini": {
        "promptTokenCount": 90,
        "toolUsePromptTokenCount": 10,
        "cachedContentTokenCount": 40,
        "candidatesTokenCount": 3,
        "thoughtsTokenCount": 2,
    },
    "Gemini's Python client": SimpleNamespace(
        prompt_token_count=100,
        cached_content_token_count=40,
        candidates_token_count=5,
        thoughts_token_count=None,
    ),
    "LangChain": {"input_tokens": 100, "output_tokens": 5, "input_token_details": {"cache_read": 40}},
    "Pydantic AI": SimpleNamespace(input_tokens=100, output_tokens=5, cache_read_tokens=40),
    "Codex": {
        "input_tokens": 100,
        "cached_input_tokens": 40,
        "output_tokens": 5,
        "reasoning_output_tokens": 2,
    },
    "OpenClaw": {"input": 60, "output": 5, "cacheRead": 40, "totalTokens": 105},
}


@pytest.mark.parametrize("usage", SPELLINGS.values(), ids=SPELLINGS)
def test_the_sdk_and_the_importers_count_each_token_once(usage):
    for counted in (token_usage(usage), *events_of({"event": "llm_call", "usage": usage})):
        assert (counted.input, counted.cache_read, counted.output) == (60, 40, 5)


def test_what_changes_the_price_is_kept():
    counted = token_usage(
        {
            "input_tokens": 1,
            "output_tokens": 2,
            "cache_creation_input_tokens": 30,
            "cache_creation": {"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20},
            "server_tool_use": {"web_search_requests": 3},
            "service_tier": "standard",
            "speed": "fast",
        }
    )
    assert (counted.input, counted.cache_write, counted.cache_write_1h) == (1, 30, 20)
    assert (counted.web_searches, counted.tier) == (3, "fast")


@pytest.mark.parametrize("usage", [None, {}, [], "soon", {"prompt_tokens": "many"}, {"input_tokens": -1}])
def test_what_counts_nothing_is_no_usage(usage):
    assert token_usage(usage) is None
