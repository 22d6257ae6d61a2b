import json
import os
from datetime import datetime

import pytest
from genai_prices import Usage, calc_price

from tests.importing.logs import write_lines
from tests.support.program import critiqor


def imported(tmp_path, time, model="o3"):
    """The cost of one call, and whether the price list had to be loaded for it."""
    usage = {"v": 1, "type": "token_usage", "model": model, "input": 10**6}
    log = write_lines(tmp_path / "log.jsonl", [usage | {"time": datetime.fromisoformat(time).timestamp()}])
    environment = os.environ | {"CRITIQOR_HOME": str(tmp_path / "home"), "PYTHONPROFILEIMPORTTIME": "1"}
    done = critiqor("diagnose", log, "--json", cwd=tmp_path, env=environment)
    return json.loads(done.stdout)["cost_analysis"]["total_cost"], "genai_prices" in done.stderr


def listed(time, model="o3"):
    price = calc_price(Usage(input_tokens=10**6), model, genai_request_timestamp=datetime.fromisoformat(time))
    return pytest.approx(float(price.total_price))


def test_a_price_is_remembered_for_as_long_as_it_holds(tmp_path):
    july, august, before_the_cut = "2025-07-01T00Z", "2025-08-01T00Z", "2025-05-01T00Z"
    assert imported(tmp_path, july) == (listed(july), True)
    assert imported(tmp_path, august) == (listed(august), False)
    assert listed(before_the_cut).expected > listed(july).expected
    assert imported(tmp_path, before_the_cut) == (listed(before_the_cut), True)


def test_a_price_that_goes_by_the_hour_is_not_remembered(tmp_path):
    for time in ("2025-07-01T08:00Z", "2025-07-01T20:00Z"):
        assert imported(tmp_path, time, "deepseek-chat") == (listed(time, "deepseek-chat"), True)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:-20],
        lambda text: text.replace("genai_prices-", "genai_prices-0."),
        lambda text: text.replace("[[[2.0,", '[[["two",'),
    ],
    ids=["cut short", "of another list", "edited"],
)
def test_a_cache_that_cannot_be_trusted_is_passed_over(tmp_path, spoil):
    imported(tmp_path, "2025-07-01T00Z")
    cache = tmp_path / "home/cache/prices.json"
    cache.write_text(spoil(cache.read_text()))
    assert imported(tmp_path, "2025-08-01T00Z") == (listed("2025-08-01T00Z"), True)
