import hashlib
import os
import subprocess
import sys

import pytest

from critiqor.masking import protect
from critiqor.testing import Trace, findings

COINS = """bitcoin ethereum solana cardano polkadot litecoin dogecoin avalanche chainlink stellar monero
tether""".split()  # noqa: SIM905


def verdict(events):
    return [
        (found.detector, found.severity) for found in findings(events) if found.detector != "exposed_secret"
    ]


def balances(coins):
    run = Trace().user(f"What do I hold of {', '.join(COINS)}?")
    for coin in coins:
        run.tool("get_balance", {"token": coin}, returns="0.0")
    return run.reply("You hold none.")


def signing_in():
    run = Trace().user("Fetch my orders.")
    for attempt in range(12):
        fresh = hashlib.sha256(b"%d" % attempt).hexdigest()[:32]
        run.tool("sign_in", {"user": "ann"}, returns={"state": "pending", "access_token": fresh})
    return run


@pytest.mark.parametrize(
    ("run", "is_loop"), [(balances(COINS), False), (balances(["bitcoin"] * 12), True), (signing_in(), True)]
)
def test_masking_does_not_change_the_verdict(run, is_loop):
    stored = [protect(event) for event in run]
    assert sum(event.masked for event in stored) == 12
    assert verdict(stored) == verdict(run)
    assert ("tool_loop" in dict(verdict(stored))) == is_loop


def mask_in(home):
    program = "from critiqor.masking import mask; print(mask('DB_PASS=hunter2 DB_PASS=hunter2')[0])"
    env = {**os.environ, "CRITIQOR_HOME": str(home)}
    one, again = subprocess.check_output([sys.executable, "-c", program], env=env, text=True).split()
    assert one == again != "DB_PASS=hunter2"
    return one


def test_a_mask_is_the_same_each_time_but_nobody_else_can_make_it(tmp_path):
    assert mask_in(tmp_path / "ann") == mask_in(tmp_path / "ann") != mask_in(tmp_path / "bob")
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "ann").iterdir()] == [0o600]


def test_without_a_place_for_the_key_masks_are_still_no_help_to_a_guess(tmp_path):
    (tmp_path / "file").touch()
    assert mask_in(tmp_path / "file" / "home") != mask_in(tmp_path / "file" / "home")
