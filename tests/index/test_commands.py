import json
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from critiqor.cli.main import main
from critiqor.diagnosis import Source
from critiqor.errors import CritiqorError
from critiqor.index.client import IndexClient
from critiqor.index.publishing import CONFIDENCE
from critiqor.runs.finalize import finalize
from critiqor.runs.store import RunStore
from critiqor.sdk.assessment import BARE, LOGGED, TRACED
from critiqor.settings import Settings
from critiqor.testing import Trace
from tests.index.servers import free_port, running_index
from tests.support import program


@pytest.fixture
def database(tmp_path):
    """The commands are the same on either database, and the routes that they call are tested on both."""
    return str(tmp_path / "served.db")


@pytest.fixture
def critiqor(tmp_path, monkeypatch, capsys):
    """In this process, which has the database library loaded already."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["critiqor", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return printed.err if status else printed.out

    return call


def looping_run(runs_dir):
    trace = Trace().user("SECRET prompt")
    for _ in range(12):
        trace.usage().tool(
            "SECRET_tool",
            {"command": "SECRET argument"},
            returns="SECRET output",
            exit_code=1,
            status="error",
        )
    folder = RunStore(runs_dir).create(
        Source(path="SECRET.jsonl", framework="openclaw"), events=trace.reply("SECRET reply")
    )
    assert "SECRET" in finalize(folder, Settings()).failures[0].summary
    return folder


@pytest.fixture
def folder(tmp_path):
    return looping_run(tmp_path / "runs")


@contextmanager
def stand_in(handle):
    """A loopback server that gives each request to `handle(method, path, headers, body)`."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (response := handle(self.command, self.path, dict(self.headers), body)) is not None:
                self.send_response(response.status_code)
                for name, value in response.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.content)

        do_GET = do_POST = do_PUT = respond  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()


def test_tenants_and_keys(critiqor, tmp_path):
    assert "tenant add" in critiqor("index", "key", "create", "acme", status=2)
    critiqor("index", "tenant", "add", "acme")
    assert "already" in critiqor("index", "tenant", "add", "acme", status=2)
    key = critiqor("index", "key", "create", "acme", "--label", "ci").strip()
    (listed,) = json.loads(critiqor("index", "key", "list", "--json"))

    assert (listed["tenant_id"], listed["label"], listed["revoked_at"]) == ("acme", "ci", None)
    assert not any(key[-20:].encode() in path.read_bytes() for path in (tmp_path / "runs").iterdir())
    assert "acme" in critiqor("index", "tenant", "list")
    with (
        running_index(tmp_path / "runs/index.db") as server,
        IndexClient(server.url, key, timeout=120) as client,
    ):
        assert client.leaderboard("general")["scope"] == "global"
        critiqor("index", "key", "revoke", listed["key_id"])
        with pytest.raises(CritiqorError, match="revoked"):
            client.leaderboard("general")
    assert "No key has the id" in critiqor("index", "key", "revoke", "abc", status=2)


def test_serving_on_a_taken_port_says_what_to_do(critiqor):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = critiqor("index", "serve", "--port", str(port), status=2)
    assert refusal == f"Error: Port {port} is taken. Choose another with --port.\n"


def test_a_dry_run_prints_exactly_what_is_sent_and_it_quotes_nothing(
    critiqor, folder, server, index, tmp_path, monkeypatch
):
    (tmp_path / "critiqor.toml").write_text(f'[index]\nurl = "{server.url}"\ncategory = "coding"')
    monkeypatch.setenv("CRITIQOR_INDEX_KEY", server.key("acme"))

    printed = critiqor("publish", folder.id, "--dry-run")
    assert len(index.events) == 0
    assert "Visibility: private" in critiqor("publish", folder.id)

    (listed,) = index.store.list_runs(tenant_id="acme").runs
    assert index.store.get_run(listed.run_id, tenant_id="acme")["raw"] == json.loads(printed)
    assert "secret" not in printed.lower()
    agent = index.api.get_agent("openclaw", tenant_id="acme", category="coding")
    assert (agent["trust_score"], agent["dominant_failure"]) == (
        folder.diagnosis().trust_score,
        "infinite_tool_loop",
    )


def test_published_runs_get_the_confidence_that_the_sdk_gives():
    assert list(CONFIDENCE.values()) == [support.confidence for support in (TRACED, LOGGED, BARE)]


def test_publishing_again_carries_a_change_of_visibility_and_adds_no_run(critiqor, folder, server, index):
    publish = ("publish", folder.id, "--to", server.url, "--key", server.key("acme"))
    critiqor(*publish, "--visibility", "public")
    assert (index.api.get_leaderboard(tenant_id=None)["total"], folder.info().visibility) == (1, "public")

    folder.set_visibility("private")
    assert (
        finalize(folder, Settings(silence=[{"tool": "SECRET_tool"}])).trust_score
        > index.store.list_runs(tenant_id="acme").runs[0].trust_score
    )
    assert "already" in critiqor(*publish)

    assert index.api.get_leaderboard(tenant_id=None)["total"] == 0
    assert len(index.store.list_runs(tenant_id="acme").runs) == 1


def test_the_first_runs_of_two_folders_are_two_runs(critiqor, folder, server, index, tmp_path):
    assert looping_run(tmp_path / "other").id == folder.id
    for runs_dir in ("runs", "other"):
        critiqor(
            "publish", folder.id, "--runs-dir", runs_dir, "--to", server.url, "--key", server.key("acme")
        )
    assert len(index.store.list_runs(tenant_id="acme").runs) == 2


@pytest.mark.slow
def test_publish_killed_at_any_step_can_be_run_again(critiqor, folder, server, index, tmp_path):
    arguments = ("publish", folder.id, "--key", server.key("acme"))
    before = {path: path.read_bytes() for path in folder.path.iterdir()}

    for fatal_method, delivered, stored in (("GET", True, 0), ("POST", False, 0), ("POST", True, 1)):

        def relay(method, path, headers, body, fatal_method=fatal_method, delivered=delivered):
            response = None
            if method != fatal_method or delivered:
                response = httpx.request(
                    method, server.url + path, headers=headers, content=body, trust_env=False, timeout=120
                )
            return process.kill() if method == fatal_method else response  # noqa: B023

        with stand_in(relay) as url:
            process = subprocess.Popen([*program.PROGRAM, *arguments, "--to", url], cwd=tmp_path)
            assert process.wait() == -9
        assert len(index.store.list_runs(tenant_id="acme").runs) == stored

    assert {path: path.read_bytes() for path in folder.path.iterdir()} == before
    assert "already" in critiqor(*arguments, "--to", server.url)
    assert len(index.store.list_runs(tenant_id="acme").runs) == 1
    assert list(folder.info().published) == [server.url]


def test_publish_says_what_is_missing(critiqor, folder):
    closed = f"http://127.0.0.1:{free_port()}"
    assert "--to URL" in critiqor("publish", folder.id, status=2)
    assert "CRITIQOR_INDEX_KEY" in critiqor("publish", folder.id, "--to", closed, status=2)
    assert "No answer" in critiqor("publish", folder.id, "--to", closed, "--key", "k", status=2)
    folder.diagnosis_path.unlink()
    assert "critiqor finalize run_001" in critiqor("publish", folder.id, "--dry-run", status=2)


@pytest.mark.parametrize(
    "response", [httpx.Response(200, json={}), httpx.Response(307, headers={"Location": "/elsewhere"})]
)
def test_another_kind_of_server_is_not_taken_for_an_index(response):
    paths = []
    with (
        stand_in(lambda method, path, *_: paths.append(path) or response) as url,
        IndexClient(url, timeout=120) as client,
        pytest.raises(CritiqorError, match="did not answer as a Critiqor index"),
    ):
        client.ingest({})
    assert paths == ["/v1/runs"]


@pytest.mark.parametrize("url", ["", "127.0.0.1:8470", "file:///index", "http://", "http://127.0.0.1:99999"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(CritiqorError, match="not an index address"):
        IndexClient(url)
