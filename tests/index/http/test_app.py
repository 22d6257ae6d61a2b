import codecs
import json
import signal
from contextlib import ExitStack
from itertools import islice

import httpx
import pytest

from critiqor.errors import CritiqorError
from critiqor.index import AgentReliabilityIndex
from critiqor.index.client import IndexClient
from critiqor.index.http import limits
from tests.index.payloads import START, history, run
from tests.index.servers import running_index
from tests.support.program import eventually


@pytest.fixture(scope="module")
def shared_server(new_database):
    with running_index(new_database()) as server:
        yield server


def caller(server, key):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=server.url, headers=headers, timeout=120, trust_env=False)


@pytest.fixture
def key(shared_server, request):
    """Of a tenant that this test has to itself."""
    return shared_server.key(request.node.name[-100:])


@pytest.fixture
def http(shared_server, key):
    with caller(shared_server, key) as client:
        yield client


def messages(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def test_the_client_reads_back_what_it_sent(shared_server, key):
    name = "team/'; DROP TABLE runs; --&x=<b>"
    with IndexClient(shared_server.url + "/", key, timeout=120) as client:
        assert client.ingest(run(agent_id=name, failure_causes=["loop"]))["status"] == "accepted"
        results = client.ingest_batch([run(agent_id=name), 7])["results"]

        assert [result["status"] for result in results] == ["accepted", "refused"]
        assert [entry["agent_id"] for entry in client.leaderboard("coding")["entries"]] == [name]
        assert client.agent(name)["run_count"] == 2
        assert client.failures("coding")["dominant_failure"] == "loop"
        with pytest.raises(CritiqorError, match="says: No agent nobody"):
            client.agent("nobody")


def test_the_tenant_comes_from_the_key(http):
    run_id = http.post("/v1/runs", json=run(tenant_id="acme")).json()["run_id"]
    assert (
        "test_the_tenant_comes_from_the_key"
        in http.get("/v1/run", params={"run_id": run_id}).json()["tenant_id"]
    )


@pytest.mark.parametrize("since", [START + 10, START + 10.0, "2027-01-15T08:00:10Z"])
def test_a_time_can_be_spelt_either_way(http, since):
    http.post("/v1/batches", json={"runs": [run(timestamp=START + offset) for offset in (0, 9, 10)]})
    trends = http.get("/v1/trends", params={"agent_id": "coder", "since": since}).json()
    assert (trends["runs_before"], trends["runs_after"]) == (2, 1)


def test_runs_come_in_pages(http):
    http.post("/v1/batches", json={"runs": history([1, 2, 3])})
    pages = [http.get("/v1/runs", params={"limit": 2, "offset": offset}).json() for offset in (0, 2)]
    assert [([r["trust_score"] for r in page["runs"]], page["next_offset"]) for page in pages] == [
        ([1, 2], 2),
        ([3], None),
    ]


def test_a_body_saved_on_windows_is_the_same_run(http):
    text = json.dumps(run(agent_id="é"), indent=1, ensure_ascii=False).replace("\n", "\r\n")
    bodies = (text.encode(), codecs.BOM_UTF8 + text.encode(), text.encode("utf-16"))
    assert [http.post("/v1/runs", content=body).json()["status"] for body in bodies] == [
        "accepted",
        "duplicate",
        "duplicate",
    ]


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "message"),
    [
        ("POST", "/v1/runs", "{", 400, "not JSON"),
        ("POST", "/v1/runs", "[" * 100_000, 400, "not JSON"),
        ("POST", "/v1/runs", '{"trust_score": 1e999}', 422, "not plain JSON"),
        ("POST", "/v1/runs", " " * (limits.LARGEST_BODY + 1), 413, "8 MiB"),
        ("POST", "/v1/batches", json.dumps({"runs": [{}] * 1001}), 422, "at most 1000"),
        ("PUT", "/v1/visibility", r'{"run_id": "\ud800", "\ud800": 1}', 422, "not valid"),
        ("GET", "/v1/leaderboard?limit=201", None, 422, "limit"),
        ("GET", "/v1/leaderboard?categroy=coding", None, 422, "categroy"),
        ("GET", "/v1/agent?agent_id=%00", None, 422, "agent_id"),
        ("GET", "/v1/events/stream?after=x", None, 422, "after"),
        ("GET", "/", None, 404, "/openapi.json"),
        ("DELETE", "/v1/runs", None, 405, "/openapi.json"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_request_is_told_why(http, method, path, content, status, message):
    response = http.request(method, path, content=content)
    assert response.status_code == status
    assert message in response.json()["error"]


def test_events_stream_live_and_resume(http):
    http.post("/v1/runs", json=run())
    with http.stream("GET", "/v1/events/stream", headers={"Last-Event-ID": "2"}) as response:
        events = messages(response)
        assert next(events)["sequence_id"] == 3
        http.post("/v1/runs", json=run(agent_id="late\u00e9"))
        later = list(islice(events, 3))
    assert [event["sequence_id"] for event in later] == [4, 5, 6]
    assert later[0]["payload"]["agent_id"] == "late\u00e9"


def test_a_tenant_has_only_so_many_streams(http):
    def status():
        with http.stream("GET", "/v1/events/stream") as response:
            return response.status_code

    with ExitStack() as streams:
        for _ in range(limits.STREAMS_PER_TENANT):
            streams.enter_context(http.stream("GET", "/v1/events/stream")).raise_for_status()
        assert status() == 429
    eventually(lambda: status() == 200)


def test_a_revoked_key_stops_working_and_ends_its_stream(shared_server, key, http):
    with (
        AgentReliabilityIndex(database=shared_server.database) as index,
        http.stream("GET", "/v1/events/stream") as response,
    ):
        index.store.tenants.revoke_key(key.split("_")[1])

        assert list(messages(response)) == []
        assert http.get("/v1/leaderboard").status_code == 401


def test_one_tenant_over_its_rate_does_not_slow_another(tmp_path):
    with running_index(tmp_path / "index.db", ["--rate-limit", "1"]) as server:
        keys = server.key("acme"), server.key("globex"), "wrong"
        for key, first in zip(keys, (200, 200, 401), strict=True):
            with caller(server, key) as http:
                answers = [http.get("/v1/health") for _ in range(2)]
            assert [answer.status_code for answer in answers] == [first, 429]
            assert 0 < int(answers[1].headers["Retry-After"]) <= 60


def test_an_allowance_refills_but_is_not_saved_up():
    now = 0
    rate = limits.RateLimit(2, lambda: now)
    assert [rate.wait_for("a") for _ in range(3)] == [0, 0, 30]
    now = 30
    assert [rate.wait_for("a") for _ in range(2)] == [0, 30]
    now = 9999
    assert [rate.wait_for("a") for _ in range(3)] == [0, 0, 30]


def test_a_broken_database_is_a_503_that_names_nothing(server, index):
    with index.store.database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE events RENAME TO gone")
    with caller(server, None) as http:
        response = http.get("/v1/health")
    assert response.status_code == 503
    assert index.store.database.name not in response.text


def test_the_server_stops_cleanly_with_a_stream_open(tmp_path):
    with (
        running_index(tmp_path / "index.db") as server,
        caller(server, server.key("acme")) as http,
        http.stream("GET", "/v1/events/stream"),
    ):
        server.stop(signal.SIGTERM)
    assert server.process.returncode == 0
