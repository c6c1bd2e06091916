"""Bring a decisions file from any released format to the present one."""

import json
import sqlite3
from collections.abc import Callable
from typing import Any

from topicset.review.decisions import Renaming
from topicset.review.topic_names import TopicNames

APPLICATION_ID = int.from_bytes(b"tset")


def _to_format_1(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute("""
    CREATE TABLE decisions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        made_at TEXT NOT NULL,
        kind TEXT NOT NULL,
        details TEXT NOT NULL,
        undone_at TEXT
    )""")
    database.execute("CREATE TABLE held_out (document TEXT PRIMARY KEY) WITHOUT ROWID")


def _to_format_2(database: sqlite3.Connection) -> None:
    """Topics get identities, and actions get revisions. Every document keeps the topics that format 1 gave it."""
    database.execute("ALTER TABLE decisions ADD COLUMN revision INTEGER NOT NULL DEFAULT 0")
    database.execute("ALTER TABLE decisions ADD COLUMN request TEXT NOT NULL DEFAULT ''")
    database.execute("UPDATE decisions SET revision = number WHERE undone_at IS NULL")
    database.execute("CREATE INDEX decisions_by_revision ON decisions (revision)")
    database.execute("""
    CREATE TABLE name_uses (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        topic TEXT NOT NULL,
        sample TEXT NOT NULL,
        UNIQUE (name, topic, sample)
    )""")
    database.execute("CREATE TABLE listed_topics (number INTEGER PRIMARY KEY, details TEXT NOT NULL)")
    database.execute("""
    CREATE TABLE answers (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        n_tagged INTEGER NOT NULL,
        topics TEXT NOT NULL
    )""")
    names = TopicNames()
    mentioned = set[str]()
    rows = database.execute("SELECT number, kind, details, undone_at FROM decisions ORDER BY number").fetchall()
    for number, kind, stored, undone_at in rows:
        details = json.loads(stored)
        topics = _replace_names(kind, details, names, mentioned)
        if kind == "renaming" or undone_at is None:
            mentioned.update(topics)
        if kind == "renaming" and undone_at is None:
            names.apply(Renaming(**details))
        database.execute("UPDATE decisions SET details = ? WHERE number = ?", (json.dumps(details), number))


def _replace_names(kind: str, details: dict[str, Any], names: TopicNames, mentioned: set[str]) -> list[str]:
    """Put identities in place of the names in a decision of format 1, and return them."""
    topics = []

    def identify(name: str) -> str:
        topics.append(names.identity_of(name))
        return topics[-1]

    if kind == "tagging":
        details["topics"] = list(map(identify, details["topics"]))
    elif kind == "naming":
        details["topic"] = identify(details["topic"])
        details["members"] = {key: list(map(identify, guessed)) for key, guessed in details["members"].items()}
    elif kind == "renaming":
        details["old"] = identify(details["old"])
        # After an undo, format 1 could rename a topic to a name that was taken, and so merged the two.
        if details["merges"] or names.identity_of(details["new"]) in mentioned:
            details["merges"] = True
            details["new"] = identify(details["new"])
    return topics


# Step n takes a file from format n to n + 1. Users' files must keep opening: add steps, never change what one does.
STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (_to_format_1, _to_format_2)
