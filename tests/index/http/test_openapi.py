import subprocess
import sys

import pytest

from tests.index.payloads import history

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Without real names, nearly every generated question would stop at "not found".
SETTINGS = """
[dictionaries.names]
values = ["coder", "coding", "coding_v1", "acme", "v1.0"]

[generation.dictionaries]
string = { dictionary = "names", probability = 0.6 }
"""


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(server, index, tmp_path):
    pytest.importorskip("schemathesis")
    index.ingestion.ingest_batch(history([50, 60, 70, 80], failure_causes=["loop"]), tenant_id="acme")
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {server.key('acme')}", "--checks", CHECKS),
        *("--exclude-path", "/v1/events/stream"),  # it never ends
        *("--phases", "fuzzing", "--max-examples", "20", "--seed", "1"),
        *("--suppress-health-check", "all", "--request-timeout", "120", "--no-color"),
    ]

    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "Tested: 14" in finished.stdout
