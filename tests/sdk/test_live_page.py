import httpx

from critiqor import monitor
from tests.support.program import serving


def test_a_loop_reaches_the_live_page_while_the_agent_runs(tmp_path):
    with (
        monitor("Find cats.", live=True) as recorder,
        serving("dashboard", recorder.run_id, cwd=tmp_path) as (_, origin, _),
        httpx.stream("GET", f"{origin}/api/runs/{recorder.run_id}/stream", timeout=60) as stream,
    ):
        search = recorder.wrap_tool("search", lambda query: "Error: no index")
        for _ in range(6):
            search("cats")
        assert any("infinite_tool_loop" in line for line in stream.iter_lines())
        assert recorder.diagnosis is None
