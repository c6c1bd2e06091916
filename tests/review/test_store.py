import sqlite3
from contextlib import closing

import pytest

from topicset.errors import InputError
from topicset.review.decisions import Dismissal, Naming, Renaming, Tagging
from topicset.review.documents import document_key
from topicset.review.store import Store, exclusive_store

# As version 1 wrote it. Every later release must read this; never edit it.
VERSION_1 = """
PRAGMA application_id = 1953719668;
PRAGMA user_version = 1;
CREATE TABLE decisions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, made_at TEXT NOT NULL, kind TEXT NOT NULL, details TEXT NOT NULL,
    undone_at TEXT
);
CREATE TABLE held_out (document TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO held_out VALUES ('h');
INSERT INTO decisions (made_at, kind, details, undone_at) VALUES
    ('2027-01-01', 'naming', '{"topic": "t", "members": {"a": ["u"]}, "left_out": ["b"], "keywords": ["k"]}', NULL),
    ('2027-01-01', 'dismissal', '{"members": ["c"], "keywords": []}', NULL),
    ('2027-01-01', 'tagging', '{"document": "d", "topics": ["undone"]}', '2027-01-02'),
    ('2027-01-01', 'tagging', '{"document": "d", "topics": []}', NULL),
    ('2027-01-01', 'renaming', '{"old": "t", "new": "u", "merges": true}', NULL);
"""


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def test_version_1_opens(tmp_path):
    with closing(Store(database(tmp_path / "old", VERSION_1))) as store:
        assert store.held_out() == {"h"}
        assert [entry.decision for entry in store.entries()] == [
            Naming("t", {"a": ["u"]}, ["b"], ["k"]),
            Dismissal(["c"], []),
            Tagging("d", []),
            Renaming("t", "u", merges=True),
        ]
        assert store.add(Tagging("e", [])).number == 6


def test_keys_never_change():
    assert document_key("abc") == "ba7816bf8f01cfea414140de5dae2223"
    assert document_key(" cafe\u0301  au\nlait") == document_key("café au lait") != document_key("Café au lait")


@pytest.mark.parametrize(
    ("script", "message"),
    [(VERSION_1 + "PRAGMA user_version = 99;", "upgrade topicset"), ("CREATE TABLE mine (x);", "another program")],
    ids=["newer", "foreign"],
)
def test_a_file_that_cannot_be_understood_is_left_alone(tmp_path, script, message):
    path = database(tmp_path / "other", script)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        Store(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused(write):
    with pytest.raises(InputError, match="not a database"):
        Store(write("notes", "some notes\n" * 100))


def test_a_malformed_file_is_not_half_migrated(tmp_path):
    path = database(tmp_path / "old", VERSION_1 + "UPDATE decisions SET details = '{}' WHERE number = 5;")
    before = path.read_bytes()
    with pytest.raises(InputError, match="malformed"):
        Store(path)
    assert path.read_bytes() == before


def test_one_server_has_a_file_at_a_time(tmp_path, cli, files):
    path = tmp_path / "decisions"
    with exclusive_store(path):
        command = "review", files.new, "--reference", files.reference, "--decisions", "decisions", "--port", 0
        assert "Another topicset review is using" in cli(*command, status=1).err
    with exclusive_store(path) as store:
        assert store.history() == []


def test_a_store_that_has_missed_an_action_refuses_to_add_one(tmp_path):
    with closing(Store(tmp_path / "decisions")) as first, closing(Store(tmp_path / "decisions")) as second:
        first.add(Tagging("d", ["a"]))
        with pytest.raises(InputError, match="another program has changed it"):
            second.add(Tagging("d", ["b"]))
        assert len(second.history()) == 1
