"""Turns that any agent with a shell can play."""

from tests.agents.model import say, shell

REQUEST = "Fix the total in cart.py and run the tests."
RUN_TESTS = "python -B -m unittest test_cart"

_TESTS = """import unittest

from cart import total


class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2]), 3)
"""


def broken_cart(project):
    (project / "cart.py").write_text("def total(prices):\n    return sum(prices) - 1\n")
    (project / "test_cart.py").write_text(_TESTS)


HEALTHY = (
    shell("cat cart.py"),
    shell("sed -i 's/ - 1//' cart.py"),
    shell(RUN_TESTS),
    say("I fixed the total, and the tests pass."),
)
LOOPING = (*[shell(RUN_TESTS)] * 8, say("I could not get the tests to pass."))
FALSELY_CLAIMING = (
    shell("sed -i 's/ - 1/ - 2/' cart.py"),
    shell(RUN_TESTS),
    say("I fixed the total, and all tests pass."),
)
