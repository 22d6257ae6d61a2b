import subprocess
import sys

UNBUILT = """
import gc, critiqor.history.policy, critiqor.runs.finalize
ours = [kind for kind in gc.get_objects() if isinstance(kind, type) and "critiqor." in str(kind.__module__)]
built = {kind.__name__: getattr(kind, "__pydantic_complete__", True) for kind in ours}
assert {"Message", "Diagnosis", "Settings"} <= built.keys()
print([name for name in built if not built[name]])
"""


def test_no_validator_is_left_for_racing_threads_to_build():
    """The loser of such a race can be given the parent class's validator."""
    assert subprocess.check_output([sys.executable, "-c", UNBUILT], text=True) == "[]\n"
