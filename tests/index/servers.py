"""Real servers on loopback, each stopped by its own process id: the index, and a throwaway PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from critiqor.index import AgentReliabilityIndex
from tests import parts
from tests.support.program import PROGRAM, eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class IndexServer:
    def __init__(self, database, options):
        self.database = str(database)
        self.options = options
        self.port = 0

    def start(self):
        """After the first time, on the same port."""
        command = [*PROGRAM, "index", "serve", "--database", self.database, "--port", str(self.port)]
        self.process = subprocess.Popen([*command, *self.options], stdout=subprocess.PIPE, text=True)
        line = self.process.stdout.readline()
        assert line.startswith("Critiqor index: "), line
        self.url = line.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.communicate(timeout=60)

    def key(self, tenant_id):
        with AgentReliabilityIndex(database=self.database) as index:
            return key_for(index, tenant_id)


def key_for(index, tenant_id):
    if tenant_id not in [tenant.tenant_id for tenant in index.store.tenants.all()]:
        index.store.tenants.add(tenant_id)
    return index.store.tenants.create_key(tenant_id)


@contextmanager
def running_index(database, options=("--rate-limit", "0")):
    server = IndexServer(database, options)
    try:
        server.start()
        yield server
    finally:
        if server.process.returncode is None:
            server.stop()


class Postgres:
    def __init__(self, port):
        self._url = f"postgresql://critiqor@127.0.0.1:{port}"
        self._numbers = count()

    def execute(self, statement):
        import psycopg

        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def ready(self):
        import psycopg

        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make than a database."""
        name = f"index_{next(self._numbers)}"
        self.execute(f"CREATE SCHEMA {name}")
        return f"{self._url}/postgres?options=-csearch_path%3D{name}"


@contextmanager
def running_postgres(*settings):
    programs = parts.find("postgresql").resolve().parent
    folder = Path(tempfile.mkdtemp(prefix="critiqor-postgres-"))
    account = {"cwd": folder}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        import pwd

        nobody = pwd.getpwnam("nobody")
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        account.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
    try:
        create = [
            programs / "initdb",
            "-D",
            "data",
            "-U",
            "critiqor",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run([*create, "--no-locale"], check=True, stdout=subprocess.DEVNULL, **account)
        port = free_port()
        settings = [f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        log = folder / "log"
        with log.open("w") as errors:
            command = [programs / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)]
            process = subprocess.Popen(command, stderr=errors, **account)
        try:
            postgres = Postgres(port)
            eventually(lambda: process.poll() is not None or postgres.ready())
            assert process.poll() is None, log.read_text()
            yield postgres
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait(60)
    finally:
        shutil.rmtree(folder)
