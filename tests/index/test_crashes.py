import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from critiqor.errors import CritiqorError
from critiqor.index.client import IndexClient
from tests.index.payloads import run
from tests.index.servers import running_index
from tests.support.program import eventually

CLIENTS = 8
KILLS = 3


def assert_each_run_is_there_once(index, acknowledged):
    with index.store.database.writing():
        pass  # waits out a commit that a killed server had already sent
    stored = Counter(listed.run_id for listed in index.store.list_runs(tenant_id="acme", limit=10**6).runs)
    events = list(index.events)
    assert set(stored.values()) == {1}
    assert {receipt["run_id"] for receipt in acknowledged} <= set(stored)
    assert max(Counter(r["run_id"] for r in acknowledged if r["status"] == "accepted").values()) == 1
    for kind in ("RunIngested", "FailureDetected"):
        assert Counter(event.payload["run_id"] for event in events if event.event_type == kind) == stored
    assert [event.sequence_id for event in events] == list(range(1, len(events) + 1))


@pytest.mark.slow
def test_acknowledged_runs_survive_kill_9_exactly_once(server, index):
    key = server.key("acme")
    sent = [run(agent_id=f"agent{n % 7}", failure_causes=["loop"]) for n in range(20_000)]
    acknowledged, interrupted, done = [], set(), threading.Event()

    def send(seed):
        # A failed request is never sent again, so a resend cannot make good a run that was lost.
        dice, start = random.Random(seed), 0
        with IndexClient(server.url, key, timeout=120) as client:
            while not done.is_set():
                batch = sent[start : start + dice.randint(1, 12)]
                try:
                    receipts = (
                        client.ingest_batch(batch)["results"] if len(batch) > 1 else [client.ingest(*batch)]
                    )
                except CritiqorError:
                    interrupted.add(seed)
                    done.wait(0.1)
                else:
                    acknowledged.extend(receipts)
                start = max(start + len(batch), len(acknowledged) // 4)

    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = [threads.submit(send, seed) for seed in range(CLIENTS)]
        try:
            for _ in range(KILLS):
                goal = len(acknowledged) + 300
                eventually(lambda goal=goal: len(acknowledged) > goal)
                interrupted.clear()
                server.stop()
                eventually(lambda: len(interrupted) == CLIENTS)
                assert_each_run_is_there_once(index, list(acknowledged))
                server.start()
        finally:
            done.set()
    for client in clients:
        client.result()

    assert {receipt["status"] for receipt in acknowledged} == {"accepted", "duplicate"}
    assert_each_run_is_there_once(index, acknowledged)


@pytest.mark.slow
def test_two_servers_share_one_database(server, index, database):
    key = server.key("acme")
    sent = [run(failure_causes=["loop"]) for _ in range(30)]

    def send(url):
        with IndexClient(url, key, timeout=120) as client:
            return [client.ingest(payload) for payload in sent]

    with running_index(database) as second, ThreadPoolExecutor(4) as threads:
        receipts = [receipt for some in threads.map(send, [server.url, second.url] * 2) for receipt in some]

    assert Counter(receipt["status"] for receipt in receipts) == {"accepted": 30, "duplicate": 90}
    assert_each_run_is_there_once(index, receipts)
