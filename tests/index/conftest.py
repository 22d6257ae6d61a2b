import pytest

from critiqor.index import AgentReliabilityIndex
from tests.index.servers import running_index, running_postgres


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg")
    with running_postgres("fsync=off") as cluster:
        yield cluster


@pytest.fixture(
    scope="session", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.real("postgresql"))]
)
def new_database(request, tmp_path_factory):
    """Makes empty databases. Every test that uses it runs on both kinds."""
    if request.param == "sqlite":
        return lambda: str(tmp_path_factory.mktemp("index") / "index.db")
    return request.getfixturevalue("postgres").new_database


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def index(database):
    with AgentReliabilityIndex(database=database) as opened:
        yield opened


@pytest.fixture
def server(database):
    with running_index(database) as running:
        yield running


@pytest.fixture(autouse=True)
def _away_from_the_users_index(monkeypatch):
    for name in ("CRITIQOR_INDEX_KEY", "CRITIQOR_INDEX_DATABASE"):
        monkeypatch.delenv(name, raising=False)
