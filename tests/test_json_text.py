import json

import pyjson5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from critiqor.json_text import rewritten

KEPT = """// mine
{
  update: {checkOnStart: false}, /* why */
  'gateway': {mode: "local"}, // only here
}
"""
keys = st.sampled_from(["a", "b", "é \n"])
values = st.recursive(
    st.none() | st.integers(-9, 9) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner),
    max_leaves=6,
)
objects = st.dictionaries(keys, values)


@given(objects, objects, st.sampled_from([None, 2]))
def test_the_rewritten_text_is_json_that_holds_the_new_value(old, new, indent):
    assert json.loads(rewritten(json.dumps(old, indent=indent), old, new)) == new


@pytest.mark.parametrize(
    "text", [KEPT, KEPT.replace("\n", "\r\n"), "\ufeff" + KEPT, KEPT.replace("}, //", "} //")]
)
def test_a_member_comes_and_goes_and_the_comments_stay(text):
    old = pyjson5.decode(KEPT)
    new = {**old, "plugins": {"entries": {"critiqor": {"enabled": True}}}}
    changed = rewritten(text, old, new)
    assert pyjson5.decode(changed.removeprefix("\ufeff")) == new
    assert all(comment in changed for comment in ("// mine", "/* why */", "// only here"))
    assert rewritten(changed, new, old) == text
