import copy
import pickle
import re

import pytest

from critiqor.detector import regex


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_an_unused_pattern_keeps_its_flags(copied):
    assert copied(regex("done", re.IGNORECASE)).search("All DONE")[0] == "DONE"
