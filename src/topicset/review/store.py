"""Keep decisions in SQLite. Each is on the disk before its method returns."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from topicset.errors import InputError
from topicset.review.decisions import KINDS, Decision, Entry

_APPLICATION_ID = int.from_bytes(b"tset")

# Step n takes a file from user_version n to n + 1. Users' files must keep opening: add steps, never edit one.
_MIGRATIONS = (
    f"""
    PRAGMA application_id = {_APPLICATION_ID};
    CREATE TABLE decisions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        made_at TEXT NOT NULL,
        kind TEXT NOT NULL,
        details TEXT NOT NULL,
        undone_at TEXT
    );
    CREATE TABLE held_out (document TEXT PRIMARY KEY) WITHOUT ROWID;
    """,
)


class Store:
    """A file of decisions, which also keeps the keys of the held-out documents. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        with self._reporting():
            self._database = sqlite3.connect(path, check_same_thread=False)
        try:
            self._migrate()
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        """Close the file."""
        self._database.close()

    def entries(self) -> list[Entry]:
        """The decisions in force, oldest first."""
        query = "SELECT number, made_at, kind, details FROM decisions WHERE undone_at IS NULL ORDER BY number"
        with self._transaction() as database:
            rows = database.execute(query).fetchall()
        try:
            return [
                Entry(number, made_at, kind, KINDS[kind](**json.loads(details)))
                for number, made_at, kind, details in rows
            ]
        except (KeyError, TypeError, ValueError):
            raise self._error("a decision in it is malformed") from None

    def add(self, decision: Decision) -> int:
        """Keep a decision, and return its number."""
        kind = next(name for name, decision_class in KINDS.items() if isinstance(decision, decision_class))
        row = _now(), kind, json.dumps(vars(decision))
        with self._transaction() as database:
            number = database.execute("INSERT INTO decisions (made_at, kind, details) VALUES (?, ?, ?)", row).lastrowid
        assert number is not None
        return number

    def undo(self, number: int) -> None:
        """Mark a decision as undone. Its row stays."""
        with self._transaction() as database:
            database.execute("UPDATE decisions SET undone_at = ? WHERE number = ?", (_now(), number))

    def held_out(self) -> set[str]:
        """The keys of the documents that quality is measured on."""
        with self._transaction() as database:
            return {key for (key,) in database.execute("SELECT document FROM held_out")}

    def hold_out(self, keys: Iterable[str]) -> None:
        """Replace the keys of the held-out documents."""
        with self._transaction() as database:
            database.execute("DELETE FROM held_out")
            database.executemany("INSERT INTO held_out VALUES (?)", ((key,) for key in keys))

    def _migrate(self) -> None:
        with self._transaction() as database:
            database.execute("PRAGMA synchronous = EXTRA")
            [owner] = database.execute("PRAGMA application_id").fetchone()
            [version] = database.execute("PRAGMA user_version").fetchone()
            [n_schema_changes] = database.execute("PRAGMA schema_version").fetchone()
            if n_schema_changes and owner != _APPLICATION_ID:
                raise self._error("it belongs to another program")
            if version > len(_MIGRATIONS):
                raise self._error("a newer topicset wrote it; upgrade topicset")
            for reached, step in enumerate(_MIGRATIONS[version:], version + 1):
                database.executescript(f"BEGIN; {step} PRAGMA user_version = {reached}; COMMIT;")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._reporting(), self._database:
            yield self._database

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._error(str(error)) from None

    def _error(self, reason: str) -> InputError:
        return InputError(f"Cannot keep decisions in {self.path}: {reason}.")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
