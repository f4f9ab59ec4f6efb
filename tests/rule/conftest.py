"""Real databases, each as a function from an SQL expression and a frame to a value per row."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np
import psycopg
import pytest

TYPES = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN", "M": "TIMESTAMP"}


@contextmanager
def private_postgres():
    """A cluster in a temporary folder, reached only by a socket in that folder."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not programs:
        pytest.skip("Debian's postgresql is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs[-1] / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "tdisc", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off"
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", options)
        try:
            yield psycopg.connect(
                host=folder, port=5432, user="tdisc", dbname="postgres", autocommit=True
            )
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def __call__(self, expression, frame):
        frame = frame.assign(position=range(len(frame)))
        self.connection.execute("DROP TABLE IF EXISTS batch")
        if self.dialect == "duckdb":
            self.connection.from_df(frame).create("batch")
        elif self.dialect == "sqlite":
            frame.to_sql("batch", self.connection, index=False)
        else:
            self._copy(frame)
        rows = self.connection.execute(f"SELECT {expression} FROM batch ORDER BY position")
        return np.array([value for (value,) in rows.fetchall()], dtype=float)

    def _copy(self, frame):
        names = [name.replace('"', '""') for name in frame]
        types = ["REAL" if t == np.float32 else TYPES.get(t.kind, "TEXT") for t in frame.dtypes]
        columns = ", ".join(f'"{name}" {kind}' for name, kind in zip(names, types, strict=True))
        self.connection.execute(f"CREATE TABLE batch ({columns})")
        with self.connection.cursor().copy("COPY batch FROM STDIN") as copy:
            for row in frame.astype(object).where(frame.notna(), None).to_numpy():
                copy.write_row(row)


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgres"])
def database(request):
    if request.param == "postgres":
        with private_postgres() as connection, closing(connection):
            yield Database("postgres", connection)
    else:
        library = duckdb if request.param == "duckdb" else sqlite3
        with closing(library.connect(":memory:")) as connection:
            yield Database(request.param, connection)
