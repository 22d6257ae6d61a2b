import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from critiqor.analysis.prices import PriceList
from critiqor.events import TokenUsage
from critiqor.settings import Price

SONNET = "claude-sonnet-4-20250514"
LISTED = PriceList({})


def test_a_reported_cost_beats_every_price():
    prices = PriceList({SONNET: Price(input=100, output=100)})
    assert prices.charge(TokenUsage(model=SONNET, input=10, output=5, cost=0.5)).total == pytest.approx(0.5)


def test_a_reported_cost_without_token_counts_is_kept():
    assert LISTED.charge(TokenUsage(cost=0.25)).total == 0.25


def test_a_reported_zero_is_not_a_price():
    assert LISTED.charge(TokenUsage(model="house-blend", input=1000, cost=0)) is None
    assert LISTED.charge(TokenUsage(model=SONNET, input=1000, cost=0)).total == pytest.approx(0.003)


def test_cache_reads_and_writes_are_priced_apart():
    usage = TokenUsage(model=SONNET, input=1000, output=1000, cache_read=1000, cache_write=1000)
    assert LISTED.charge(usage) == pytest.approx((0.003, 0.015, 0.0003, 0.00375))


@pytest.mark.parametrize("name", [SONNET, SONNET.upper(), f"anthropic/{SONNET}"])
def test_a_configured_price_beats_the_list(name):
    usage = TokenUsage(provider="anthropic", model=SONNET, input=10**6, cache_read=10**6)
    assert PriceList({name: Price(input=1, output=2)}).charge(usage).total == 2


def test_a_model_can_be_configured_as_free():
    assert PriceList({"mine": Price(input=0, output=0)}).charge(TokenUsage(model="mine", input=9)).total == 0


@pytest.mark.parametrize(("provider", "model"), [("office-proxy", SONNET), (None, f"anthropic/{SONNET}")])
def test_a_model_is_found_behind_a_proxy_or_a_prefix(provider, model):
    assert LISTED.charge(TokenUsage(provider=provider, model=model, input=1000)).total == pytest.approx(0.003)


def test_a_local_model_does_not_get_the_price_of_its_hosted_namesake():
    assert LISTED.charge(TokenUsage(model="deepseek-chat", input=1000)) is not None
    assert LISTED.charge(TokenUsage(provider="ollama", model="deepseek-chat", input=1000)) is None


def test_an_absurd_time_still_gets_a_price():
    assert LISTED.charge(TokenUsage(model="o3", input=1000, time=2**53)).total > 0


@given(
    model=st.sampled_from(["gemini-2.5-pro", "claude-sonnet-4-5", "o3", "gpt-4o", "deepseek-chat"]),
    uncached=st.sampled_from([1, 150_000, 200_000, 200_001]),
    read=st.sampled_from([0, 50_000, 50_001]),
    output=st.integers(0, 9000),
    time=st.integers(1_740_000_000, 1_790_000_000),
)
def test_tiered_dated_and_off_peak_prices_agree_with_the_price_library(model, uncached, read, output, time):
    expected = calc_price(
        Usage(input_tokens=uncached + read, cache_read_tokens=read, output_tokens=output),
        model,
        genai_request_timestamp=datetime.fromtimestamp(time, UTC),
    )
    usage = TokenUsage(model=model, input=uncached, cache_read=read, output=output, time=time)
    assert LISTED.charge(usage).total == pytest.approx(float(expected.total_price))


def test_the_price_library_is_not_imported_until_a_price_is_needed():
    code = "import sys, critiqor.analysis.engine; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("fields", "dollars"),
    [
        ({"model": "claude-opus-4-7", "cache_write": 100_000, "cache_write_1h": 100_000}, 1.0),
        ({"model": "claude-opus-4-7", "cache_write": 100_000, "cache_write_1h": 20_000}, 0.7),
        ({"model": "claude-opus-4-8", "output": 10_000, "tier": "fast"}, 0.5),
        ({"model": "claude-opus-4-7", "output": 10_000, "tier": "fast"}, 1.5),
        ({"model": SONNET, "output": 10_000, "tier": "fast"}, 0.15),
        ({"model": "gpt-5", "output": 10_000, "tier": "flex", "time": 1_760_000_000}, 0.05),
        ({"model": "gpt-5", "output": 10_000, "web_searches": 3, "file_searches": 2}, 0.135),
        ({"model": "gemini-2.5-pro", "input": 400_000, "time": 1_760_000_000}, 1.0),
        ({"model": "gemini-2.5-pro", "input": 400_000, "time": 1_760_000_000, "summed": True}, 0.5),
        ({"model": "global.anthropic.claude-sonnet-4-5-20250929-v1:0", "input": 100_000}, 0.3),
        (
            {
                "model": "arn:aws:bedrock:::profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
                "input": 100_000,
            },
            0.33,
        ),
        ({"model": "deepseek/deepseek-r1:free", "input": 1000}, 0),
        ({"model": "gemma-3", "provider": "google", "input": 1000}, 0),
    ],
)
def test_a_call_costs_what_it_is_billed(fields, dollars):
    assert LISTED.quote(TokenUsage(**fields)).dollars == pytest.approx(dollars)


def test_what_its_maker_gives_away_is_not_free_at_another_host():
    assert LISTED.quote(TokenUsage(provider="some-host", model="google/gemma-3", input=1000)) is None
