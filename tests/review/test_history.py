"""Decisions, undos, redos, stale tabs and restarts do what the user meant."""

import json
import random
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import pytest

from topicset.errors import InputError
from topicset.review.documents import document_key
from topicset.review.export import table_file
from topicset.review.look_alikes import look_alike
from topicset.review.migrations import STEPS
from topicset.review.session import SideEffectsError, StaleError

NAMES = "alpha", "beta", "gamma", "delta", "omega", "sigma"
TEXTS = [f"this is the text of document {number}" for number in range(12)]
# The first text has three copies, with different tags.
REFERENCE = [(0, "alpha"), (0, "beta"), (1, "alpha|beta"), (2, "gamma"), (3, "beta"), (4, "gamma|alpha"), (5, "delta")]
INBOX = [(0, ""), (6, ""), (7, "gamma"), (8, ""), (9, ""), (10, ""), (11, "")]


@pytest.fixture
def paths(write_rows):
    return [
        write_rows(name, [{"text": TEXTS[number], "tags": tags} for number, tags in rows])
        for name, rows in [("inbox.csv", INBOX), ("tagged.csv", REFERENCE)]
    ]


def topics_by_row(review):
    pairs = zip(review.documents.all, review.ledger.topics, strict=True)
    return [
        None if topics is None else set(topics) for _, topics in sorted(pairs, key=lambda p: (p[0].is_new, p[0].row))
    ]


def exported(review, write):
    sources = review.documents.new, review.documents.reference
    contents = [table_file(review, source, "csv") for source in sources]
    return [write(f"export-{number}.csv", content) for number, content in enumerate(contents)]


@dataclass(eq=False)
class Topic:
    first_name: str


@dataclass(eq=False)
class Step:
    kind: str
    texts: set
    topics: list
    name: str = ""
    in_force: bool = True


class Model:
    """What the user meant: topics are objects, and every question is answered by going through the steps again."""

    def __init__(self):
        self.topics = [Topic(name) for name in NAMES[:4]]
        by_name = {topic.first_name: topic for topic in self.topics}
        rows = REFERENCE + INBOX
        self.texts = [TEXTS[number] for number, _ in rows]
        self.original = [{by_name[name] for name in tags.split("|")} if tags else None for _, tags in rows]
        self.in_files = self.original
        self.steps = {}
        self.actions = []  # the step that each action made, undid or redid

    def of_kind(self, *kinds):
        return [step for step in self.steps.values() if step.in_force and step.kind in kinds]

    def survivor(self, topic):
        targets = [step.topics[1] for step in self.of_kind("merge") if step.topics[0] is topic]
        return self.survivor(targets[0]) if targets else topic

    def name(self, topic):
        return [topic.first_name, *(step.name for step in self.of_kind("rename") if step.topics == [topic])][-1]

    def rows(self):
        rows = list(self.in_files)
        for step in self.of_kind("tag", "name"):
            for row, text in enumerate(self.texts):
                if text in step.texts:
                    rows[row] = set(step.topics) | ((rows[row] or set()) if step.kind == "name" else set())
        return [topics and set(map(self.survivor, topics)) for topics in rows]

    def in_use(self):
        return [topic for topic in self.topics if any(topic in (topics or ()) for topics in self.rows())]

    def has_namesakes(self):
        return len(set(map(self.name, self.in_use()))) < len(self.in_use())

    def topic_called(self, name):
        """None if several topics that no document has are called so."""
        unmerged = [topic for topic in self.topics if self.survivor(topic) is topic and self.name(topic) == name]
        if not unmerged:
            self.topics.append(Topic(name))
            return self.topics[-1]
        candidates = [topic for topic in self.in_use() if topic in unmerged] or unmerged
        return None if candidates[1:] else candidates[0]

    def open_members(self):
        settled = {text for step in self.of_kind("name", "dismiss") for text in step.texts}
        return sorted({TEXTS[number] for number, _ in INBOX} - settled)


def random_decision(model, chance):
    """A step that the present state allows, and how to ask a review for it; or None."""
    kind = chance.choice(["tag", "tag", "keep", "name", "dismiss", "rename", "rename", "rename", "merge"])
    text = chance.choice(TEXTS)
    names = chance.sample(NAMES, 1 if kind == "name" else chance.randrange(3))
    in_use = model.in_use()
    free = sorted(set(NAMES) - set(map(model.name, in_use)))
    members = model.open_members()
    topics = list(map(model.topic_called, names))
    if kind == "tag" and None not in topics:
        return Step(kind, {text}, topics), ("tag", document_key(text), names), {}
    if kind == "keep":
        return Step(kind, {text}, []), ("keep", document_key(text)), {}
    if kind == "name" and members and None not in topics:
        ticked = chance.sample(members, chance.randint(1, min(3, len(members))))
        return Step(kind, set(ticked), topics), ("name_group", "group", names[0], list(map(document_key, ticked))), {}
    if kind == "dismiss" and members:
        return Step(kind, set(members), []), ("dismiss_group", "group"), {}
    if kind == "rename" and in_use and free:
        topic, name = chance.choice(in_use), chance.choice(free)
        return Step(kind, set(), [topic], name), ("rename", model.name(topic), name), {}
    if kind == "merge" and in_use[1:]:
        pair = chance.sample(in_use, 2)
        return Step(kind, set(), pair), ("rename", *map(model.name, pair)), {"merge": True}
    return None


def decide(review, model, chance, tab, outcomes):
    if not (choice := random_decision(model, chance)):
        return
    step, (method, *arguments), options = choice
    version, n_actions_seen = tab
    request = partial(getattr(review, method), *arguments, seen=version, **options)
    shown = {TEXTS[number] for number, _ in INBOX} if step.kind == "dismiss" else step.texts
    missed = model.actions[n_actions_seen:]
    has_other_files = version.split("-")[0] != review.version.split("-")[0]
    if has_other_files or any(other.kind in ("rename", "merge") or other.texts & shown for other in missed):
        before = review.version
        try:
            assert request() in model.steps  # the very same request was made before
        except StaleError:
            outcomes["stale"] += 1
        assert review.version == before
        return
    number = request()
    assert request() == number
    model.steps[number] = step
    model.actions.append(step)
    outcomes[step.kind] += 1


def undo(review, model, number, outcomes):
    step = model.steps[number]
    descriptions = {entry.number: review.describe(entry) for entry in review.ledger.entries}
    step.in_force = False
    clashes = model.has_namesakes()
    request = partial(review.undo, number, seen=review.version)
    warning = ""
    try:
        request()
    except SideEffectsError as error:
        warning = str(error)
        assert request(agreed=warning) == request(agreed=warning)
    except InputError:
        assert clashes
        step.in_force = True
        outcomes["refused undo"] += 1
        return
    model.actions.append(step)
    for other in descriptions.keys() - {number, *(entry.number for entry in review.ledger.entries)}:
        assert clashes
        assert f"undone too: {descriptions[other]}" in warning
        model.steps[other].in_force = False
        model.actions.append(model.steps[other])
        outcomes["undone too"] += 1
    outcomes["undo"] += 1


def redo(review, model, number, outcomes):
    undone_together = [
        entry.number for entry in review.ledger.history if entry.revision == review.entry(number).revision
    ]
    is_last_action = review.entry(number).revision == review.ledger.revision
    try:
        review.redo(number, seen=review.version)
    except InputError:
        assert not is_last_action
        outcomes["refused redo"] += 1
        return
    for other in undone_together:
        model.steps[other].in_force = True
        model.actions.append(model.steps[other])
    outcomes["redo"] += 1


def test_random_work_agrees_with_a_plain_model(untrained_review, paths, write):
    outcomes = Counter()
    for seed in range(40):
        chance = random.Random(seed)
        model = Model()
        files = paths
        review = untrained_review(*files, f"{seed}.sqlite")
        old_tab = review.version, 0
        for _ in range(50):
            in_force = [number for number, step in model.steps.items() if step.in_force]
            undone = sorted(model.steps.keys() - in_force)
            match chance.choices(["decide", "old tab", "reload", "undo", "redo", "restart"], [8, 3, 2, 4, 2, 1])[0]:
                case "decide":
                    decide(review, model, chance, (review.version, len(model.actions)), outcomes)
                case "old tab":
                    decide(review, model, chance, old_tab, outcomes)
                case "reload":
                    old_tab = review.version, len(model.actions)
                case "undo" if in_force:
                    undo(review, model, chance.choice(in_force), outcomes)
                case "redo" if undone:
                    redo(review, model, chance.choice(undone), outcomes)
                case "restart":
                    if chance.random() < 0.5:
                        files = exported(review, write)
                        model.in_files = model.rows()
                        outcomes["restart on exports"] += 1
                        model.actions.append(Step("keep", set(), []))
                    review = untrained_review(*files, f"{seed}.sqlite")
            assert topics_by_row(review) == [topics and set(map(model.name, topics)) for topics in model.rows()], seed
            assert not model.has_namesakes(), seed
            assert [entry.number for entry in review.ledger.entries] == [
                n for n, s in model.steps.items() if s.in_force
            ]
            assert review.ledger.topic_counts == Counter(
                name for names in topics_by_row(review) for name in names or ()
            )
            open_members = [key for part in review.open_groups() for key in part.members]
            assert sorted(open_members) == sorted(map(document_key, model.open_members())), seed
    assert len(outcomes) == 13, outcomes


def test_a_merge_outlasts_the_undo_of_a_renaming(untrained_review, paths):
    review = untrained_review(*paths)
    renaming = review.rename("alpha", "omega")
    review.rename("omega", "gamma", merge=True)
    with pytest.raises(SideEffectsError, match="stays in force: Merged “omega” into “gamma”") as warning:
        review.undo(renaming)
    review.undo(renaming, agreed=str(warning.value))
    assert set(review.ledger.topic_counts) == {"beta", "gamma", "delta"}
    assert list(map(review.describe, review.ledger.entries)) == ["Merged “alpha” into “gamma”"]


def test_a_restart_on_exports_with_swapped_names_and_fewer_rows_changes_nothing(untrained_review, paths, write):
    review = untrained_review(*paths)
    original = topics_by_row(review)
    for old, new in ("alpha", "omega"), ("beta", "alpha"), ("omega", "beta"):
        review.rename(old, new)
    swapped = topics_by_row(review)
    inbox, reference = exported(review, write)
    header, _, *rows = reference.read_text().splitlines()
    reference.write_text("\n".join([header, *rows]))
    assert topics_by_row(untrained_review(inbox, reference)) == swapped[1:]
    assert topics_by_row(untrained_review(*paths)) == swapped != original


def write_format_1(path, decisions):
    with closing(sqlite3.connect(path)) as database, database:
        STEPS[0](database)
        database.execute("PRAGMA user_version = 1")
        rows = [(kind, json.dumps(details), undone_at) for kind, details, undone_at in decisions]
        database.executemany("INSERT INTO decisions (made_at, kind, details, undone_at) VALUES ('', ?, ?, ?)", rows)


def replayed_by_name(decisions):
    """The topics that format 1 gave each row."""
    rows = [set(tags.split("|")) if tags else None for _, tags in REFERENCE + INBOX]
    keys = [document_key(TEXTS[number]) for number, _ in REFERENCE + INBOX]
    for kind, details, undone_at in decisions:
        for row, key in enumerate([] if undone_at else keys):
            if kind == "renaming" and rows[row]:
                rows[row] = {details["new"] if name == details["old"] else name for name in rows[row]}
            elif kind == "tagging" and details["document"] == key:
                rows[row] = set(details["topics"])
            elif kind == "naming" and key in details["members"]:
                rows[row] = {*(details["members"][key] if rows[row] is None else rows[row]), details["topic"]}
    return rows


def test_tangled_decisions_of_format_1_keep_their_result(untrained_review, paths, tmp_path):
    for seed in range(80):
        chance = random.Random(seed)
        decisions = []
        for _ in range(chance.randrange(2, 14)):
            in_use = sorted({name for names in replayed_by_name(decisions) for name in names or ()})
            key = document_key(chance.choice(TEXTS))
            old, new = chance.choice(in_use), chance.choice(NAMES)
            kind = chance.choice(["renaming", "renaming", "tagging", "naming", "undo"])
            if kind == "undo" and decisions:
                chance.choice(decisions)[2] = "then"
            elif kind == "renaming" and old != new:
                decisions.append([kind, {"old": old, "new": new, "merges": new in in_use}, None])
            elif kind == "tagging":
                decisions.append([kind, {"document": key, "topics": [new]}, None])
            elif kind == "naming":
                decisions.append([kind, {"topic": new, "members": {key: [old]}, "left_out": [], "keywords": []}, None])
        write_format_1(tmp_path / f"{seed}.sqlite", decisions)
        review = untrained_review(*paths, f"{seed}.sqlite")
        assert topics_by_row(review) == replayed_by_name(decisions), seed
        assert len(review.ledger.history) == len(decisions)


def test_format_1_opens_on_its_own_export_without_renaming_again(untrained_review, paths, tmp_path, write_rows):
    pairs = ("alpha", "omega"), ("gamma", "alpha")
    decisions = [("renaming", {"old": old, "new": new, "merges": False}, None) for old, new in pairs]
    write_format_1(tmp_path / "decisions.sqlite", decisions)
    expected = replayed_by_name(decisions)
    rows = zip(REFERENCE, expected, strict=False)
    export = write_rows("export.csv", [{"text": TEXTS[n], "tags": "; ".join(names)} for (n, _), names in rows])
    assert topics_by_row(untrained_review(paths[0], export)) == expected


@pytest.mark.parametrize(
    ("name", "similar"),
    [
        ("mortgge", "mortgage"),
        ("direct debit", "direct_debit"),
        ("Debit, direct", "direct_debit"),
        ("crad", "card"),
        ("cards", "card"),
        ("Mortgage ", None),
        ("tier 2", None),
        ("C#", None),
        ("complaints", None),
    ],
)
def test_look_alikes(name, similar):
    assert look_alike(name, ["mortgage", "direct_debit", "card", "tier 1", "C", "C++"]) == similar
