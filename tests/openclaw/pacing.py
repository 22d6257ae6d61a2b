"""A scripted model answers at once, so on a busy machine it would outrun any monitor."""

import re
from functools import partial

import httpx

from tests.openclaw.home import until
from tests.openclaw.model import PATIENCE_SECONDS


def paced(replies, monitor_output, runs):
    """Each reply waits until the monitor has analysed the calls before it. `runs()` ends with their run."""
    origin = re.search(r"Critiqor dashboard: (http://[^/\s]+)", monitor_output)[1]

    def results_analysed():
        if not (folders := runs()):
            return 0
        url = f"{origin}/api/runs/{folders[-1].id}/diagnosis"
        diagnosis = httpx.get(url, timeout=PATIENCE_SECONDS, trust_env=False).json()
        return diagnosis["metrics"]["events_by_type"].get("tool_output", 0)

    def once_caught_up(earlier_calls, reply, request):
        until(lambda: results_analysed() >= earlier_calls, f"the analysis of {earlier_calls} calls")
        return reply

    return [partial(once_caught_up, earlier_calls, reply) for earlier_calls, reply in enumerate(replies)]
