import csv
import io
from contextlib import ExitStack, closing
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import binomtest
from tiny_encoder import write_encoder

from topicset import InputError, Tagger, evaluate, propose
from topicset.features.encoder import Encoder
from topicset.files.options import Options
from topicset.files.topic_list import read_topic_list
from topicset.review import queue
from topicset.review.cards import blind_card_for, card_for
from topicset.review.documents import read_documents
from topicset.review.export import model_file, table_file, topic_list_file
from topicset.review.session import Review
from topicset.review.spot_checks import wilson_interval
from topicset.review.store import Store
from topicset.review.teacher import RememberingEncoder

WORDS = {
    "billing": ["billing", "invoice", "charge", "refund", "price", "receipt", "fee", "tax", "coupon", "payment"],
    "delivery": ["delivery", "parcel", "courier", "late", "tracking", "address", "driver", "box", "van", "depot"],
    "login": ["login", "password", "locked", "code", "reset", "email", "profile", "phone", "user", "secret"],
}
NAMES = "name\nbilling\ndelivery\nlogin\n"
WITH_IDS = "id,name\nT1,Billing\nT2,Delivery\nT3,Login\n"


@pytest.fixture
def truth():
    """The topic of each of 120 texts."""
    random = np.random.default_rng(0)
    drawn = {name: random.permutation(list(combinations(words, 4)))[:40] for name, words in WORDS.items()}
    return {" ".join(words): name for name, texts in drawn.items() for words in texts}


@pytest.fixture
def start(truth, write, write_rows, tmp_path):
    """Each call is a restart."""
    write_rows("inbox.csv", [{"id": row, "text": text} for row, text in enumerate(truth)])
    with ExitStack() as stack:

        def start(listed=None, file="inbox.csv", reference=None, teacher=None):
            stack.close()
            topic_list = listed and read_topic_list(write("list.csv", listed))
            documents = read_documents(str(tmp_path / file), reference, Options())
            store = stack.enter_context(closing(Store(tmp_path / "decisions.sqlite")))
            return Review(documents, store, Tagger(n_jobs=1, teacher=teacher), topic_list=topic_list)

        yield start


def tag(review, positions, topic_of):
    for position in positions:
        document = review.documents.all[position]
        review.tag(document.key, [topic_of(document.text)])


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def estimates_of(review):
    return review.spot_checks.estimates(review.ledger)


def test_proposed_topics_are_renamed_merged_and_dropped(start, truth):
    review = start()
    proposed = propose([document.text for document in review.documents.all])
    assert list(review.ledger.topic_counts) == [topic.name for topic in proposed]
    assert {topic.keywords[0] for topic in proposed} <= {word for words in WORDS.values() for word in words}
    first, second, third = proposed
    review.rename(first.name, "mine")
    merge = review.rename(second.name, "mine", merge=True)
    drop = review.drop(third.name)
    assert review.describe(review.entry(drop)) == f"Dropped “{third.name}”"
    keywords = f"{', '.join(first.keywords)}; {', '.join(second.keywords)}"
    assert rows_of(topic_list_file(review)) == [{"name": "mine", "description": keywords}]

    review = start()
    assert review.round.tagger.topics_ == ["mine"]
    review.undo(merge)
    review.undo(drop)
    review.retrain()
    assert review.round.tagger.topics_ == sorted(["mine", second.name, third.name])
    assert review.round.tagger.predict(first.examples) == [["mine"]] * 3


def test_a_proposal_outlasts_a_changed_file(start, truth, write_rows):
    before = start().ledger.topic_counts
    write_rows("inbox.csv", [{"text": text} for text, topic in truth.items() if topic != "login"])
    assert list(start().ledger.topic_counts) == list(before)


def test_only_what_the_files_tags_do_not_cover_is_proposed(start, truth, write_rows):
    tagged = [text for text, topic in truth.items() if topic == "billing"][:3]
    write_rows("inbox.csv", [{"text": text, "topics": "money" if text in tagged else ""} for text in truth])
    review = start()
    assert sorted(review.ledger.topic_counts.values()) == [0, 0, 3]
    assert review.round.new_topics == []


def test_a_topic_with_documents_or_the_last_one_is_not_dropped(start):
    review = start(NAMES)
    tag(review, review.unsure()[:1], lambda text: "billing")
    with pytest.raises(InputError, match="Merge it"):
        review.drop("billing")
    review.undo(1)
    review.drop("billing")
    review.drop("login")
    with pytest.raises(InputError, match="last topic"):
        review.drop("delivery")
    assert start("name\nbilling\nlogin\n").round.tagger.topics_ == ["billing", "login"]


def test_undoing_a_drop_never_gives_two_topics_one_name(start):
    review = start(NAMES)
    drop = review.drop("login")
    review.rename("billing", "login")
    with pytest.raises(InputError, match="Two topics would share a name"):
        review.undo(drop)


def test_quality_is_unknown_until_random_documents_are_tagged(start, truth, write):
    review = start(NAMES)
    tag(review, review.unsure()[:30], truth.get)
    review.retrain()
    assert estimates_of(review) == []
    assert Tagger.load(write("model.topicset", model_file(review))).quality_ is None

    checks = review.unchecked()
    assert len(checks) == len(truth) // 5
    assert not set(checks) & set(review.unsure())
    tag(review, checks[1:12], truth.get)
    assert estimates_of(review) == []  # the first was passed over
    tag(review, checks[:1], lambda text: "something else")
    texts = [review.documents.all[position].text for position in checks[:12]]
    expected = evaluate(
        [["something else"], *([truth[text]] for text in texts[1:])], review.round.tagger.predict(texts)
    )
    assert [estimate.n_tagged for estimate in estimates_of(review)] == [0, 30]
    assert estimates_of(review)[-1].f1 == expected.example_f1 == pytest.approx(11 / 12)
    assert estimates_of(start()) == estimates_of(review)


def test_the_measured_tagger_never_learns_a_spot_check(start):
    review = start(NAMES)
    texts = [review.documents.all[position].text for position in review.unchecked()]
    assert not review.round.tagger.was_trained_on(texts).any()
    answers = review.store.answers()
    tag(review, review.unchecked(), lambda text: "login")
    review.retrain()
    assert review.round.tagger.was_trained_on(texts).all()
    assert review.store.answers() == answers
    assert review.suspects() == []


def test_a_merge_is_no_gain_by_itself(start, truth):
    review = start("name\nbilling\nlogin\n")
    tag(review, review.unchecked(), lambda text: truth[text].replace("delivery", "login"))
    review.rename("login", "billing", merge=True)
    assert estimates_of(review)[0].f1 == 1


def test_a_spot_check_suggests_nothing(start):
    review = start(NAMES)
    card = blind_card_for(review, review.unchecked()[0])
    assert [choice[:3] for choice in card.choices] == [(name, False, None) for name in sorted(WORDS)]
    assert card.evidence == []


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (7, 10), (83, 100), (200, 200)])
def test_the_interval_is_wilsons(hits, count):
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson_interval(hits / count, count) == pytest.approx(tuple(expected), abs=1e-4)


def test_ids_are_shown_as_names_and_exported_as_ids(start, truth, write, write_rows):
    first, second, *others = truth
    rows = [{"text": first, "topics": "T1"}, {"text": second, "topics": "billing"}]
    write_rows("inbox.csv", rows + [{"text": text, "topics": ""} for text in others])
    review = start(WITH_IDS)
    assert review.ledger.topic_counts == {"Billing": 2, "Delivery": 0, "Login": 0}
    review.rename("Login", "Access")
    with pytest.raises(InputError, match="id"):
        review.rename("Access", "T1")
    position = next(one for one in review.unsure() if truth[review.documents.all[one].text] == "login")
    assert [choice.topic for choice in card_for(review, position).choices if choice.ticked] == ["Access"]
    tag(review, [position], lambda text: "Access")
    review.retrain()
    assert review.round.tagger.names_ == {"T1": "Billing", "T2": "Delivery", "T3": "Access"}

    exported = table_file(review, review.documents.new, "csv")
    assert [row["topics"] for row in rows_of(exported) if row["topics"]] == ["T1", "T1", "T3"]
    write("exported.csv", exported)
    again = start(topic_list_file(review), "exported.csv")
    assert again.ledger.topic_counts == {"Billing": 2, "Delivery": 0, "Access": 1}


def test_a_review_goes_on_from_its_exports_after_names_were_swapped(start, truth, write):
    review = start(NAMES)
    tag(review, review.unsure()[:12], truth.get)
    for old, new in ("billing", "x"), ("login", "billing"), ("x", "login"):
        review.rename(old, new)
    write("exported.csv", table_file(review, review.documents.new, "csv"))
    again = start(topic_list_file(review), "exported.csv")
    assert again.ledger.topics == review.ledger.topics
    assert again.ledger.topic_counts == review.ledger.topic_counts == start(NAMES).ledger.topic_counts


def test_a_list_adds_topics_to_those_of_a_reference(start, truth, write_rows):
    known = [{"text": f"my {text}", "topics": topic} for text, topic in truth.items() if topic != "login"]
    review = start(WITH_IDS, reference=str(write_rows("tagged.csv", known)))
    assert review.ledger.topic_counts == {"Billing": 40, "Delivery": 40, "Login": 0}
    review.rename("Billing", "Money")
    review.retrain()
    assert [quality.per_topic["Money"].f1 for quality in review.round.effect] == [1, 1]
    assert review.round.tagger.topics_ == ["T1", "T2", "T3"]


def test_a_teacher_embeds_each_text_once_and_is_not_in_the_model(start, truth, tmp_path, monkeypatch):
    embedded = []
    embed = Encoder.embed
    monkeypatch.setattr(
        Encoder, "embed", lambda self, texts, *rest: embedded.extend(texts) or embed(self, texts, *rest)
    )
    review = start(teacher=RememberingEncoder(str(write_encoder(tmp_path / "encoder", list(WORDS.values())))))
    review.retrain()
    assert set(truth) <= set(embedded)
    assert len(embedded) == len(set(embedded))
    assert review.round.tagger.embeddings is None


@pytest.mark.parametrize("seed", range(3))
def test_the_queue_is_the_plain_greedy_choice(seed):
    random = np.random.default_rng(seed)
    settles = np.maximum(random.random((40, 40)) * (random.random((40, 40)) < 0.2), np.eye(40))
    is_tagged = random.random(40) < 0.1
    doubts = random.random(40) * ~is_tagged
    taken = np.flatnonzero(is_tagged).tolist()
    for _ in range(15):
        settled = settles[taken].max(axis=0, initial=0)
        taken.append(((settles - settled).clip(0) @ doubts * doubts**queue.OWN_DOUBT_POWER).argmax())
    assert queue.most_instructive(csr_array(settles), doubts, is_tagged, 15) == taken[-15:]


def test_a_small_file_has_no_spot_checks(start, truth, write_rows):
    write_rows("inbox.csv", [{"text": text} for text in list(truth)[::4]])
    review = start(NAMES)
    assert (review.unchecked(), estimates_of(review), len(review.unsure())) == ([], [], 30)


def test_a_file_without_texts_is_refused(start, write):
    write("inbox.csv", "text\n")
    with pytest.raises(InputError, match="no text to review"):
        start(NAMES)
