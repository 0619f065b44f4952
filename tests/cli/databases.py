"""The targets of rowcall load for tests: a SQLite file, or a PostgreSQL server of their own."""

import atexit
import contextlib
import csv
import functools
import io
import itertools
import os
import pwd
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

TIMEOUT_SECONDS = 120


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def find_postgres_directory():
    """Return the directory of PostgreSQL's programs, which Debian keeps out of PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        raise FileNotFoundError("PostgreSQL is not installed; ./bootstrap check installs it")
    return Path(found[-1]).resolve().parent


class PostgresServer:
    """A server that listens only on a socket in its own temporary directory."""

    def __init__(self, parent_directory=None, durable=False):
        self.programs = find_postgres_directory()
        self.directory = Path(tempfile.mkdtemp(prefix="rowcall-pg-", dir=parent_directory))
        self.durable = durable
        self.process = None
        self.account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
        atexit.register(self.remove_server)
        subprocess.run(
            [self.programs / "initdb", "-D", "data", "-U", "admin", "-E", "UTF8", "--no-sync",
             "--no-locale"],
            cwd=self.directory, capture_output=True, check=True, **self.account,
        )
        (self.directory / "data/pg_hba.conf").write_text(
            "local all admin trust\nlocal all all scram-sha-256\n"
        )
        self.database_numbers = itertools.count(1)
        self.start_server()

    def get_uri(self, database, user="admin"):
        return f"postgresql://{user}@/{database}?host={self.directory}&port=5432"

    def run_psql(self, database, *arguments, check=True):
        return subprocess.run(
            [self.programs / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", self.get_uri(database),
             *arguments],
            env=os.environ | {"PGCLIENTENCODING": "UTF8"}, capture_output=True, check=check,
        )

    def start_server(self):
        self.process = subprocess.Popen(
            [self.programs / "postgres", "-D", "data", "-k", self.directory, "-h", "", "-p", "5432",
             "-c", f"fsync={self.durable}"],
            cwd=self.directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            **self.account,
        )
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.run_psql("postgres", "-c", "SELECT 1", check=False).returncode:
            if time.monotonic() > deadline or self.process.poll() is not None:
                raise TimeoutError("PostgreSQL did not start")
            time.sleep(0.02)

    def abort_server(self):
        """Stop the server without a shutdown checkpoint, as a crash would."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def remove_server(self):
        if self.process:
            self.abort_server()
        shutil.rmtree(self.directory, ignore_errors=True)


get_shared_server = functools.cache(PostgresServer)


class PostgresTarget:
    """A new database on `server`. `location` is the TARGET operand of rowcall load."""

    def __init__(self, server=None):
        self.server = server or get_shared_server()
        self.name = f"test{next(self.server.database_numbers)}"
        self.server.run_psql("postgres", "-c", f"CREATE DATABASE {self.name}")
        self.location = self.server.get_uri(self.name)

    def run_sql(self, sql):
        """Run `sql`, and return its rows as tuples of text, with None for NULL."""
        output = self.server.run_psql(self.name, "--csv", "-t", "-P", "null=NULL", "-c", sql).stdout
        rows = csv.reader(io.StringIO(output.decode(), newline=""))
        return [tuple(None if cell == "NULL" else cell for cell in row) for row in rows]


class SqliteTarget:
    """The file out.db in `directory`, with the interface of PostgresTarget."""

    def __init__(self, directory):
        self.location = str(directory / "out.db")

    def run_sql(self, sql):
        with contextlib.closing(sqlite3.connect(self.location)) as connection, connection:
            rows = connection.execute(sql).fetchall()
        return [tuple(None if cell is None else str(cell) for cell in row) for row in rows]
