"""Two indexes differ only in one tenant's private runs. No route may let anyone else tell them apart."""

import json
from itertools import islice, product

import httpx
import pytest

from critiqor.index import AgentReliabilityIndex
from critiqor.index.http.app import create_app
from tests.index.payloads import SPEC, history, run
from tests.index.servers import key_for, running_index

SECRET_SPEC = {**SPEC, "benchmark_id": "secret-benchmark"}
COMMON = [
    *history([70, 75, 80, 85], tenant_id="acme", agent_name="Coder", visibility="public_benchmark_opt_in"),
    *history([60, 65], tenant_id="globex", agent_id="rival", visibility="public"),
]
PRIVATE = [
    *history(
        [5, 6, 7], agent_name="secret-name", failure_causes=["secret-failure"], causal_graph={"secret": 1}
    ),
    run(agent_id="secret-agent", local_run_id="secret-run", trust_score=99),
    run(category="secret_category", benchmark_id="secret-benchmark", benchmark_spec=SECRET_SPEC),
    run(agent_id="secret-withdrawn", visibility="public"),
]


def requests(document, run_ids):
    """Every route, with every mix of values that point at the private runs."""
    agents, owners = ["coder", "secret-agent", "secret-withdrawn"], [None, "acme"]
    values = {
        **dict.fromkeys(("agent_id", "a"), agents),
        **dict.fromkeys(("owner", "owner_a"), owners),
        **dict.fromkeys(("limit", "offset", "after", "owner_b", "version", "benchmark_version"), (None,)),
        "b": ["rival"],
        "scope": [None, "tenant", "public"],
        "category": [None, "coding", "secret_category"],
        "benchmark_id": ["coding_v1", "secret-benchmark"],
        "since": [PRIVATE[0]["timestamp"]],
        "run_id": run_ids,
        "local_run_id": [None, "secret-run"],
    }
    bodies = {
        "/v1/runs": [
            {**PRIVATE[4], "benchmark_spec": None},
            {**PRIVATE[0], "tenant_id": "acme", "agent_name": None},
        ],
        "/v1/batches": [{"runs": [{**PRIVATE[4], "benchmark_spec": {**SECRET_SPEC, "weights": {}}}]}],
        "/v1/visibility": [{"run_id": run_id, "visibility": "public"} for run_id in run_ids],
    }
    writes = []
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            if method != "get":
                writes += [(method, path, {"json": body}) for body in bodies[path]]
                continue
            choices = {
                p["name"]: values[p["name"]] if p["required"] else dict.fromkeys([None, *values[p["name"]]])
                for p in operation["parameters"]
            }
            for mix in product(*choices.values()):
                yield (
                    method,
                    path,
                    {"params": {n: v for n, v in zip(choices, mix, strict=True) if v is not None}},
                )
    yield from writes


def answer(http, method, path, options):
    with http.stream(method, path, **options) as response:
        if response.headers["content-type"].startswith("text/event-stream"):
            lines = (line[5:] for line in response.iter_lines() if line.startswith("data:"))
            body = {"events": [json.loads(line) for line in islice(lines, 4)]}
        else:
            body = json.loads(response.read())
    for event in body.get("events", ()):
        del event["timestamp"]
    return response.status_code, body


@pytest.fixture
def twins(new_database):
    """A server with the private runs and one without, keys for each, and the private runs' ids."""
    databases, keys = (new_database(), new_database()), []
    for database in databases:
        with AgentReliabilityIndex(database=database) as index:
            if database == databases[0]:
                run_ids = [r.run_id for r in index.ingestion.ingest_batch(PRIVATE, tenant_id="acme")]
                index.ingestion.set_visibility(run_ids[-1], "private", tenant_id="acme")
            index.ingestion.ingest_batch(COMMON)
            keys.append({name: key_for(index, name) for name in ("acme", "globex")})
    with running_index(databases[0]) as first, running_index(databases[1]) as second:
        yield (first, second), keys, run_ids


@pytest.mark.slow
def test_no_route_shows_private_runs_to_a_second_tenant_or_without_a_key(twins):
    servers, keys, run_ids = twins
    document = httpx.get(f"{servers[0].url}/openapi.json", trust_env=False, timeout=120).json()
    with AgentReliabilityIndex() as index:
        assert {route.path for route in create_app(index).routes} == {*document["paths"], "/openapi.json"}

    def routes_that_differ(tenant):
        clients = [
            httpx.Client(
                base_url=server.url,
                headers={"Authorization": f"Bearer {own[tenant]}"} if tenant else {},
                timeout=120,
                trust_env=False,
            )
            for server, own in zip(servers, keys, strict=True)
        ]
        differing = set()
        with clients[0], clients[1]:
            for method, path, options in requests(document, run_ids):
                if path in differing:
                    continue
                with_private, without = (answer(http, method, path, options) for http in clients)
                assert with_private[0] < 500
                if not tenant and {} not in document["paths"][path][method]["security"]:
                    assert with_private[0] == 401
                if with_private != without:
                    differing.add(path)
        return differing

    assert routes_that_differ(None) == set()
    assert routes_that_differ("globex") == set()
    # The walk can tell: the runs' own tenant sees them on every route.
    assert routes_that_differ("acme") == set(document["paths"]) - {"/v1/health"}
