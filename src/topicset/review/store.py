"""Keep decisions in SQLite. Each is on the disk before its method returns."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from topicset.errors import InputError
from topicset.review.decisions import KINDS, Decision, Entry, Identity
from topicset.review.listed_topics import ListedTopic
from topicset.review.migrations import APPLICATION_ID, STEPS

_LAST_REVISION = "SELECT coalesce(max(revision), 0) FROM decisions"


class NameUse(NamedTuple):
    """A record of the topic that a name stood for in one file, with a sample of the documents that had it."""

    name: str
    topic: Identity
    sample: frozenset[str]  # the starts of some documents' keys


class Answers(NamedTuple):
    """What one round's tagger answered for the spot checks."""

    n_tagged: int  # the different tagged texts that it had learnt from
    topics: dict[str, list[Identity]]  # by key


class Store:
    """A file of decisions, which also keeps what a review must not draw or work out twice. Threads may share it."""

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

    def history(self) -> list[Entry]:
        """Every decision, undone or not, oldest first."""
        query = "SELECT number, made_at, kind, details, undone_at, revision, request FROM decisions ORDER BY number"
        with self._transaction() as database, self._decoding():
            return [
                Entry(number, made_at, kind, KINDS[kind](**json.loads(details)), bool(undone_at), revision, request)
                for number, made_at, kind, details, undone_at, revision, request in database.execute(query)
            ]

    def entries(self) -> list[Entry]:
        """The decisions in force, oldest first."""
        return [entry for entry in self.history() if not entry.is_undone]

    def add(self, decision: Decision, request: str = "") -> Entry:
        """Keep a decision."""
        kind = next(name for name, decision_class in KINDS.items() if isinstance(decision, decision_class))
        made_at = _now()
        statement = "INSERT INTO decisions (made_at, kind, details, revision, request) VALUES (?, ?, ?, ?, ?)"
        with self._action() as (database, revision):
            row = made_at, kind, json.dumps(vars(decision)), revision, request
            number = database.execute(statement, row).lastrowid
        assert number is not None
        return Entry(number, made_at, kind, decision, False, revision, request)

    def mark(self, entries: Sequence[Entry], request: str, *, undone: bool) -> list[Entry]:
        """Undo or redo some decisions, in one action. Their rows stay."""
        undone_at = _now() if undone else None
        statement = "UPDATE decisions SET undone_at = ?, revision = ?, request = ? WHERE number = ?"
        with self._action() as (database, revision):
            database.executemany(statement, ((undone_at, revision, request, entry.number) for entry in entries))
        return [entry._replace(is_undone=undone, revision=revision, request=request) for entry in entries]

    def held_out(self) -> set[str]:
        """The keys of the documents that quality is measured on."""
        with self._transaction() as database:
            return {key for (key,) in database.execute("SELECT document FROM held_out")}

    def hold_out(self, keys: Iterable[str]) -> None:
        """Replace the keys of the held-out documents."""
        with self._transaction() as database:
            database.execute("DELETE FROM held_out")
            database.executemany("INSERT INTO held_out VALUES (?)", ((key,) for key in keys))

    def name_uses(self) -> list[NameUse]:
        """What names have stood for in the files that were read or exported, oldest first."""
        with self._transaction() as database:
            rows = database.execute("SELECT name, topic, sample FROM name_uses ORDER BY number").fetchall()
        return [NameUse(name, topic, frozenset(sample.split())) for name, topic, sample in rows]

    def add_name_uses(self, uses: Iterable[NameUse]) -> None:
        """Record these as the latest uses of their names."""
        rows = [(name, topic, " ".join(sorted(sample))) for name, topic, sample in uses]
        with self._transaction() as database:
            database.executemany("REPLACE INTO name_uses (name, topic, sample) VALUES (?, ?, ?)", rows)

    def listed_topics(self) -> list[ListedTopic]:
        """The topics that the review last started from."""
        with self._transaction() as database, self._decoding():
            rows = database.execute("SELECT details FROM listed_topics ORDER BY number")
            return [ListedTopic(**json.loads(details)) for (details,) in rows]

    def list_topics(self, topics: Iterable[ListedTopic]) -> None:
        """Replace the topics that the review starts from."""
        rows = [(json.dumps(topic._asdict()),) for topic in topics]
        with self._transaction() as database:
            database.execute("DELETE FROM listed_topics")
            database.executemany("INSERT INTO listed_topics (details) VALUES (?)", rows)

    def answers(self) -> list[Answers]:
        """Each round's answers for the spot checks, oldest first."""
        with self._transaction() as database, self._decoding():
            rows = database.execute("SELECT n_tagged, topics FROM answers ORDER BY number")
            return [Answers(n_tagged, json.loads(topics)) for n_tagged, topics in rows]

    def add_answers(self, answers: Answers) -> None:
        """Keep the latest round's answers."""
        row = answers.n_tagged, json.dumps(answers.topics)
        with self._transaction() as database:
            database.execute("INSERT INTO answers (n_tagged, topics) VALUES (?, ?)", row)

    def _migrate(self) -> None:
        with self._transaction() as database, self._decoding():
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN")
            [owner] = database.execute("PRAGMA application_id").fetchone()
            [version] = database.execute("PRAGMA user_version").fetchone()
            [n_schema_changes] = database.execute("PRAGMA schema_version").fetchone()
            if n_schema_changes and owner != APPLICATION_ID:
                raise self._error("it belongs to another program")
            if version > len(STEPS):
                raise self._error("a newer topicset wrote it; upgrade topicset")
            for reached, step in enumerate(STEPS[version:], version + 1):
                step(database)
                database.execute(f"PRAGMA user_version = {reached}")
            [self._revision] = database.execute(_LAST_REVISION).fetchone()

    @contextmanager
    def _action(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        """A transaction, and its revision. It is refused if the file has an action that this process has not seen."""
        with self._lock, self._reporting():
            with self._database as database:
                database.execute("BEGIN IMMEDIATE")
                if database.execute(_LAST_REVISION).fetchone() != (self._revision,):
                    raise self._error("another program has changed it; start this review again")
                yield database, self._revision + 1
            self._revision += 1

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

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._error("a decision in it is malformed") from None

    def _error(self, reason: str) -> InputError:
        return InputError(f"Cannot keep decisions in {self.path}: {reason}.")


@contextmanager
def exclusive_store(path: Path) -> Iterator[Store]:
    """Open a file of decisions for one server alone. The lock ends with the process, however that ends."""
    try:
        lock = FileLock(f"{path.resolve()}.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another topicset review is using {path}. Use its site, or stop it first.") from None
    with lock, closing(Store(path)) as store:
        yield store


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
