import pytest

from tests import parts


@pytest.mark.parametrize(
    ("script", "lack"),
    [
        (None, "needs node"),
        ("echo v20.20.2", "needs node 24.16 or later, and {node} is 20.20.2"),
        ("echo v24.9.0", "needs node 24.16 or later, and {node} is 24.9.0"),
        ("echo v24.16.0; exit 1", "needs node, and {node} does not start"),
        ("echo v24.16.0", None),
    ],
)
def test_a_part_that_is_absent_too_old_or_broken_is_named(script, lack, tmp_path, monkeypatch):
    node = tmp_path / "node"
    if script:
        node.write_text(f"#!/bin/sh\n{script}\n")
        node.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert parts.lack.__wrapped__("node") == (lack and lack.format(node=node))
