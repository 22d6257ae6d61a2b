import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from critiqor.errors import CritiqorError
from critiqor.index import AgentReliabilityIndex, schema
from tests.index.payloads import run
from tests.index.servers import free_port
from tests.support.program import PROGRAM


def test_the_migrations_give_the_tables_that_the_code_expects(index):
    config = Config()
    config.set_main_option("script_location", "critiqor.index:migrations")
    assert ScriptDirectory.from_config(config).get_current_head() == schema.REVISION
    with index.store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


def test_an_index_from_a_newer_version_says_so(index, database):
    with index.store.database.writing() as connection:
        connection.execute(sa.text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '0099'"))
    with pytest.raises(CritiqorError, match=r"format version 99.*Upgrade Critiqor"):
        AgentReliabilityIndex(database=database)


@pytest.mark.slow
def test_processes_that_start_together_migrate_once(database):
    commands = [[*PROGRAM, "index", "tenant", "add", name, "--database", database] for name in "abc"]
    assert [process.wait() for process in list(map(subprocess.Popen, commands))] == [0, 0, 0]
    with AgentReliabilityIndex(database=database) as index:
        assert [tenant.tenant_id for tenant in index.store.tenants.all()] == ["a", "b", "c"]


def test_indexes_in_memory_are_apart_and_work_from_any_thread():
    def use(_):
        with AgentReliabilityIndex() as index, ThreadPoolExecutor(2) as threads:
            list(threads.map(index.ingest_run, [run(), run()]))
            return index.api.get_agent("coder")["run_count"]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(use, range(6))) == [2] * 6


def test_a_new_file_is_for_its_owner_only(tmp_path):
    path = tmp_path / "new folder?" / "100%.db"
    AgentReliabilityIndex(database=path).close()
    assert path.stat().st_size > 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes " * 100)
    with pytest.raises(CritiqorError, match="not a database"):
        AgentReliabilityIndex(database=path)
    assert path.read_text() == "my notes " * 100


def test_an_unreachable_database_is_named_without_its_password():
    pytest.importorskip("psycopg")
    with pytest.raises(CritiqorError, match="Cannot use the index database postgresql") as error:
        AgentReliabilityIndex(database=f"postgres://me:hunter2@127.0.0.1:{free_port()}/db?password=hunter2")
    assert "hunter2" not in str(error.value)


def test_other_databases_are_refused():
    with pytest.raises(CritiqorError, match="does not run on mysql"):
        AgentReliabilityIndex(database="mysql:///index")
