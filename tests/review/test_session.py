import sqlite3

import pytest

from topicset import Tagger
from topicset.errors import InputError
from topicset.review.cards import card_for
from topicset.review.documents import document_key
from topicset.review.export import corrected_table


def topics_of(review, key):
    return review.ledger.topics[review.documents.copies[key][0]]


def name_first_group(review, topic="assembly"):
    proposal = review.open_groups()[0]
    return proposal, review.name_group(proposal.key, topic, proposal.members)


def test_a_named_group_is_learnt(open_review, files):
    review = open_review()
    proposal, _ = name_first_group(review)
    assert len(proposal.members.keys() & set(map(document_key, files.planted))) > 0.7 * len(proposal.members)
    assert proposal not in review.open_groups()
    assert review.unlearnt == 1
    review.retrain()
    assert review.unlearnt == 0
    assert review.round.new_topics == ["assembly"]
    assert "assembly" in review.round.tagger.predict(["The screws do not fit and the instructions skip a step"])[0]


def test_naming_adds_the_topic_and_no_guess(open_review, files, write_rows):
    write_rows("inbox.csv", [row | {"Topics": "Delivery" if n % 2 else ""} for n, row in enumerate(files.new_rows)])
    review = open_review()
    proposal = review.open_groups()[0]
    before = {key: topics_of(review, key) for key in proposal.members}
    unticked, *ticked = proposal.members
    assert {None, ("delivery",)} == {topics and tuple(topics) for topics in before.values()}
    review.name_group(proposal.key, " assembly ", ticked)
    assert topics_of(review, unticked) == before[unticked]
    assert all(topics_of(review, key) == [*(before[key] or []), "assembly"] for key in ticked)


def test_a_part_is_named_and_the_rest_stays_open(open_review):
    review = open_review()
    group = review.open_groups()[0]
    members = list(group.members)

    def open_members():
        return [list(part.members) for part in review.open_groups() if part.key == group.key]

    first = review.name_group(group.key, "screws", members[:3])
    review.name_group(group.key, "manuals", members[3:5])
    assert open_members() == [members[5:]]
    assert review.open_groups()[0].named_as == {"screws": 3, "manuals": 2}
    review.dismiss_group(group.key)
    assert open_members() == []
    review.undo(first)
    assert open_members() == [members[:3]]


@pytest.mark.parametrize("is_named", [True, False])
def test_new_members_reopen_a_named_group_but_not_a_dismissed_one(open_review, files, write_rows, is_named):
    review = open_review()
    group = review.open_groups()[0]
    name_first_group(review) if is_named else review.dismiss_group(group.key)
    text = "The screws are missing and the instructions skip a step of the assembly"
    write_rows("inbox.csv", [*files.new_rows, {"id": "x", "text": text}])
    reopened = [part for part in open_review().open_groups() if document_key(text) in part.newcomers]
    assert [set(part.named_as) for part in reopened] == [{"assembly"}] * is_named


def test_keeping_one_copy_changes_none(open_review, files, write_rows):
    text = "My parcel has not arrived, the courier tracking says delivery is late"
    tags = ["account", "delivery", "delivery", "delivery", "returns", "delivery; billing"]
    write_rows("tagged.csv", files.reference_rows + [{"id": "x", "text": text, "topics": cell} for cell in tags])
    review = open_review()
    before = review.ledger.topics
    [position] = set(review.suspects()) & set(review.documents.copies[document_key(text)])
    assert sorted(len(copies.locations) for copies in card_for(review, position).copies) == [1, 1, 1, 3]
    review.keep(document_key(text))
    assert review.ledger.topics == before
    assert position not in review.suspects()


def test_every_suspect_card_has_a_tick(open_review, files, write_rows):
    single = [row for row in files.reference_rows if ";" not in row["topics"]]
    wrong = [row | {"topics": other["topics"]} for row, other in zip(single[:25], single[100:], strict=False)]
    write_rows("tagged.csv", wrong + single[25:])
    review = open_review()
    cards = [card_for(review, position) for position in review.suspects()]
    assert len(cards) >= 5
    assert {sum(choice.ticked for choice in card.choices) for card in cards} == {1}


def test_a_new_topic_is_learnt_although_the_reference_has_it_untagged(open_review, files, write_rows):
    def about_it(numbers):
        parts = "hinge", "bolt", "bracket", "dowel", "panel", "drawer", "shelf", "leg"
        troubles = "will not screw in", "is not in the assembly manual", "does not line up when I assemble it"
        return [f"The {parts[n % 8]} {troubles[n % 3]}. {files.reference_rows[n]['text']}" for n in numbers]

    named, untagged, unseen = about_it(range(12)), about_it(range(12, 72)), about_it(range(72, 92))
    rows = zip(files.reference_rows[12:72], untagged, strict=True)
    write_rows("tagged.csv", [row | {"text": text} for row, text in rows] + files.reference_rows[92:])
    write_rows("inbox.csv", [{"text": text} for text in named])
    review = open_review()
    for text, row in zip(named, files.reference_rows, strict=False):
        review.tag(document_key(text), ["assembly", *row["topics"].split("; ")])
    review.retrain()

    def n_found(tagger):
        return sum("assembly" in topics for topics in tagger.predict(unseen))

    as_absent = Tagger().fit([document.text for document in review.documents.all], review.ledger.topics)
    assert n_found(as_absent) <= 5 < 14 <= n_found(review.round.tagger)
    cards = [card_for(review, position) for position in review.suspects()[:20]]
    assert sum(card.document.text in untagged for card in cards) >= 18
    offers = [choice for card in cards for choice in card.choices if choice.remark == "new topic"]
    assert [choice.topic for choice in offers] == ["assembly"] * 20
    assert sum(choice.ticked for choice in offers) >= 15
    review.keep(cards[0].document.key)
    left_out = review.round.n_left_out
    review.retrain()
    assert review.round.n_left_out == left_out - 1


def test_every_decision_can_be_undone(open_review):
    review = open_review()

    def state():
        return review.ledger.topics, [own.key for own in review.open_groups()], review.unsure(), review.unlearnt

    start, key = state(), review.documents.all[review.unsure()[0]].key
    for decide in (
        lambda: name_first_group(review)[1],
        lambda: review.dismiss_group(review.open_groups()[0].key),
        lambda: review.tag(key, []),
        lambda: review.rename("billing", "Billing"),
        lambda: review.rename("billing", "returns", merge=True),
    ):
        number = decide()
        assert state() != start
        review.undo(number)
        assert state() == start
    with pytest.raises(InputError, match="undone already"):
        review.undo(number, seen=review.version)


def test_decisions_survive_a_restart_with_sorted_files(open_review, files, write_rows):
    first = open_review()
    name_first_group(first)
    first.tag(first.documents.all[first.unsure()[0]].key, ["BILLING", "gift cards", "billing", " "])
    first.rename("gift cards", "vouchers")
    first.retrain()
    write_rows("inbox.csv", files.new_rows[::-1])
    write_rows("tagged.csv", sorted(files.reference_rows, key=lambda row: row["text"]))
    second = open_review()
    before, after = (corrected_table(one.ledger, one.documents.new).to_pylist() for one in (first, second))
    assert after == before[::-1]
    assert ["billing", "vouchers"] in [row["topics"] for row in after]
    assert second.round.effect == first.round.effect
    assert [own.key for own in second.open_groups()] == [own.key for own in first.open_groups()]


def test_decisions_and_the_held_out_part_survive_added_and_removed_rows(open_review, files, write_rows):
    first = open_review()
    name_first_group(first)
    first.tag(document_key(files.new_rows[0]["text"]), ["billing"])
    held = first.store.held_out()
    write_rows("inbox.csv", files.new_rows[3:])
    write_rows("tagged.csv", [*files.reference_rows, {"id": "x", "text": "a new row", "topics": "billing"}])
    second = open_review()
    assert len(second.ledger.entries) == 2
    assert all(own.named_as for own in second.open_groups() if "screws" in own.group.keywords)
    assert second.store.held_out() == held


def test_decisions_about_held_out_documents_do_not_move_the_measure(open_review):
    review = open_review()
    start = review.round.effect
    assert start.before.documents == len(review.store.held_out()) == 96
    for key in sorted(review.store.held_out())[:20]:
        review.tag(key, ["leak"])
    review.retrain()
    assert review.round.effect == start
    assert "leak" in review.round.tagger.topics_


def test_harmful_decisions_show_in_the_measure(open_review):
    review = open_review()
    start, held = review.round.effect.before, review.store.held_out()
    for document in review.documents.all:
        if "billing" in (document.topics or ()) and document.key not in held:
            review.tag(document.key, ["account"])
    review.retrain()
    assert review.round.effect.before == start
    assert review.round.effect.after.per_topic["billing"].f1 == 0


def test_a_merge_applies_to_both_sides_and_to_the_old_taggers_suggestions(open_review):
    review = open_review()
    review.rename("billing", "RETURNS", merge=True)
    assert all(own is None or ("billing" not in own and len(set(own)) == len(own)) for own in review.ledger.topics)
    offered = {choice.topic for at in review.unsure()[:20] for choice in card_for(review, at).choices}
    assert "returns" in offered
    assert "billing" not in offered
    review.retrain()
    assert all("billing" not in quality.per_topic for quality in review.round.effect)


def test_a_wrong_tag_is_offered_with_its_correction(open_review, files, write_rows):
    text = "My parcel has not arrived, the courier tracking says delivery is late"
    write_rows("tagged.csv", [*files.reference_rows, {"id": "x", "text": text, "topics": "account"}])
    review = open_review()
    [position] = review.documents.copies[document_key(text)]
    assert position in review.suspects()
    assert [choice.topic for choice in card_for(review, position).choices if choice.ticked] == ["delivery"]
    review.tag(document_key(text), ["account"])
    assert position not in review.suspects()


def test_the_queue_starts_with_the_least_certain_and_has_each_text_once(open_review, files, write_rows):
    extra = ["zzzz qqqq", "zzzz  qqqq", "", files.reference_rows[0]["text"]]
    write_rows("inbox.csv", files.new_rows + [{"id": "x", "text": text} for text in extra])
    review = open_review()
    texts = [review.documents.all[position].text for position in review.unsure()]
    assert len(texts) == len(files.new_rows) + 1
    assert texts[0].startswith("zzzz")
    best = review.round.tagger.predict_proba(texts).max(axis=1)
    assert best[1:21].mean() < best[-20:].mean()


def test_a_refused_decision_leaves_no_trace(open_review, monkeypatch):
    review = open_review()
    group = review.open_groups()[0]
    for message, decide in {
        "needs a name": lambda: review.name_group(group.key, " ", group.members),
        "at least one": lambda: review.name_group(group.key, "a", []),
        "no other document": lambda: review.name_group(group.key, "a", ["stranger"]),
        "no longer open": lambda: review.dismiss_group("gone"),
        "not in this review": lambda: review.tag("stranger", []),
        "Merge them": lambda: review.rename("billing", "Returns"),
        "no topic “x”": lambda: review.rename("billing", "x", merge=True),
        "no topic “y”": lambda: review.rename("y", "x"),
        "same topic": lambda: review.rename("billing", "billing", merge=True),
    }.items():
        with pytest.raises(InputError, match=message):
            decide()
    read_only = sqlite3.connect(f"{review.store.path.as_uri()}?mode=ro", uri=True)
    review.store.close()
    monkeypatch.setattr(review.store, "_database", read_only)
    with pytest.raises(InputError, match="Cannot keep decisions"):
        review.rename("billing", "money")
    assert review.store.entries() == review.ledger.entries == []


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("text,topics\nsome words here,a\nmore words here,b\n", "needs 10"),
        ("id,text\n1,some words here\n", "no column looks like topics"),
    ],
)
def test_a_reference_that_will_not_do(cli, files, write, reference, message):
    assert message in cli("review", files.new, "--reference", write("r.csv", reference), "--port", 0, status=1).err


def test_inputs_that_will_not_do(cli, files, write):
    def refusal(*arguments):
        return cli("review", *arguments, "--port", 0, status=1).err

    numbers = write("n.csv", "x,y,topics\n1.5,2.5,a\n3.5,1.5,b\n")
    assert "needs texts" in refusal(numbers, "--reference", numbers)
    assert "--decisions" in refusal("-", "--reference", files.reference)
    assert "also an input" in refusal(files.new, "--reference", files.reference, "--decisions", files.new)
