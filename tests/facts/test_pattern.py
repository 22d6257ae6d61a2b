"""The quick screen of a rare pattern must never hide a match."""

import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.detector import Pattern
from critiqor.plugins import installed_detectors

installed_detectors()
PATTERNS = {
    f"{module.removeprefix('critiqor_detectors.')}.{name}": value
    for module in sorted(name for name in sys.modules if name.startswith("critiqor"))
    for name, value in vars(sys.modules[module]).items()
    if isinstance(value, Pattern)
}


@pytest.mark.parametrize(
    "rare", {id(rare): pytest.param(rare, id=n) for n, rare in PATTERNS.items()}.values()
)
@given(data=st.data())
@pytest.mark.slow
def test_whatever_the_pattern_matches_is_found(rare, data):
    alphabet = st.sampled_from(sorted({*rare.pattern, *"AZ09_ \n\t.éя中—✅"}))
    text = data.draw(st.from_regex(rare.pattern, alphabet=alphabet))
    assert rare.search(text).span() == re.search(rare.pattern, text).span()


def test_the_screen_alone_does_not_decide():
    rare = Pattern(r"\bdone(?! yet)")
    assert rare.may_be_in("done yet")
    assert rare.search("done yet") is None
    assert not rare.may_be_in("undone")


def test_half_a_character_hides_nothing():
    assert Pattern("done").search("\ud83d done")
