import pytest

from critiqor.runs.store import RunStore
from tests.support.stories import finalized, healthy

CHANGES = ["visibility", "silence", "stop", "resume"]
READINGS = ["", "/diagnosis", "/rows", "/rows/e1", "/timeline", "/stream"]


@pytest.mark.parametrize("host", ["example.com", "127.0.0.1.example.com:80", "localhost:80@example.com"])
def test_a_foreign_host_is_refused(api, server, host):
    for url in (server.origin, f"{server.origin}/static/app.js", "session", "runs"):
        assert api.get(url, headers={"host": host}).status_code == 403


def test_a_tunnel_to_another_local_port_is_served(api):
    headers = {"host": "localhost:9000", "origin": "http://localhost:9000"}
    assert api.get("runs", headers=headers).status_code == 200


@pytest.mark.parametrize("origin", ["https://example.com", "null", "http://127.0.0.1:1"])
def test_a_foreign_origin_is_refused_even_with_the_token(api, store, origin):
    folder = finalized(store, healthy())
    change = api.post("runs/run_001/visibility", json={"visibility": "public"}, headers={"origin": origin})
    assert change.status_code == api.get("session", headers={"origin": origin}).status_code == 403
    assert folder.info().visibility == "private"


@pytest.mark.parametrize("token", ["", "wrong", "é".encode()])
def test_every_change_needs_the_token(api, store, token):
    finalized(store, healthy())
    for change in CHANGES:
        response = api.post(f"runs/run_001/{change}", json={}, headers={"x-critiqor-token": token})
        assert response.status_code == 403
        assert "/api/session" in response.json()["error"]


def test_every_response_carries_a_strict_policy(api, server):
    for url in (server.origin, f"{server.origin}/static/app.js", "runs", "nowhere"):
        policy = api.get(url).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


@pytest.mark.parametrize("run_id", ["..%2Felsewhere%2Frun_001", "%2E%2E", "run_001%00", "run_002"])
def test_a_run_id_cannot_lead_outside_the_runs_folder(api, store, tmp_path, run_id):
    finalized(store, healthy())
    outside = finalized(RunStore(tmp_path / "elsewhere"), healthy())
    (store.root / "run_002").symlink_to(outside.path)
    for reading in READINGS:
        assert api.get(f"runs/{run_id}{reading}").status_code == 404
    assert api.post(f"runs/{run_id}/visibility", json={"visibility": "public"}).status_code == 404
    assert outside.info().visibility == "private"


def test_bad_requests_name_what_is_wrong(api, store):
    finalized(store, healthy())
    assert "limit" in api.get("runs/run_001/rows?limit=9999").json()["error"]
    assert "sort" in api.get("runs?sort=colour").json()["error"]
    assert "'private'" in api.post("runs/run_001/visibility", json={"visibility": "all"}).json()["error"]
    assert api.post("runs/run_001/visibility", content=b"{").status_code == 400
    assert api.post("runs/run_001/visibility", content=b" " * 20_000).status_code == 413
    assert api.get(f"runs/run_001/rows/e{10**30}").status_code == 404
