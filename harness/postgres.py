"""A PostgreSQL cluster of our own, on loopback, that asks for a password."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
from tenacity import retry, retry_if_exception_message, stop_after_attempt

from harness.commands import program

USER, PASSWORD = "polar", "correct-horse-7f3a"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, durable=False):
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
        self._programs = Path(program("initdb", os.pathsep.join([*debian, os.environ["PATH"]]))).parent
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="polar-postgres-"))
        self.port = free_port()
        (self.folder / "password").write_text(PASSWORD)
        for path in (self.folder, self.folder / "password") if self._user else ():
            shutil.chown(path, self._user)
        self._run("initdb", "-D", "data", "-U", USER, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses='127.0.0.1'\nport={self.port}\nunix_socket_directories=''\n")
            settings.write(f"fsync={durable}\n")
        self.start()

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "start")

    def crash(self):
        """Without a checkpoint, so the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def url(self, name):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"polar_{uuid.uuid4().hex[:8]}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def dump(self, url):
        return self._run("pg_dump", "--clean", "--if-exists", url)

    @retry(retry=retry_if_exception_message(match="(?s).*deadlock detected"), stop=stop_after_attempt(10), reraise=True)
    def restore(self, url, dump):
        """Beside running workers, the server may end it to break a deadlock. It is then undone whole."""
        self._run("psql", "--single-transaction", "-v", "ON_ERROR_STOP=1", url, input=dump)

    def _run(self, name, *arguments, input=b""):
        command = [self._programs / name, *arguments]
        result = subprocess.run(command, cwd=self.folder, user=self._user, input=input, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout
