import sqlite3

import pytest

from topicset.errors import InputError
from topicset.review.cards import card_for
from topicset.review.documents import document_key
from topicset.review.export import corrected_table


def topics_of(review, key):
    return review.ledger.topics[review.documents.copies[key][0]]


def name_first_group(review, topic="assembly", **options):
    proposal = review.open_groups()[0]
    return proposal, review.name_group(proposal.key, topic, proposal.members, **options)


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


def test_naming_adds_to_the_members_topics(open_review, files, write_rows):
    write_rows("inbox.csv", [row | {"Topics": "Delivery" if n % 2 else ""} for n, row in enumerate(files.new_rows)])
    review = open_review()
    proposal = review.open_groups()[0]
    before, likely = {key: topics_of(review, key) for key in proposal.members}, review.likely_topics(proposal)
    left_out, *ticked = proposal.members
    assert {None, ("delivery",)} == {own and tuple(own) for own in before.values()}
    number = review.name_group(proposal.key, " assembly ", ticked)
    assert topics_of(review, left_out) == before[left_out]
    assert all(topics_of(review, key) == [*(before[key] or likely[key]), "assembly"] for key in ticked)
    review.undo(number)
    name_first_group(review, keep_likely=False)
    assert all(topics_of(review, key) == [*(before[key] or []), "assembly"] for key in ticked)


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
        review.undo(number)


def test_decisions_survive_a_restart_with_sorted_files(open_review, files, write_rows):
    first = open_review()
    name_first_group(first)
    first.tag(first.documents.all[first.unsure()[0]].key, ["BILLING", "gift cards", "billing", " "])
    first.rename("gift cards", "vouchers")
    first.retrain()
    write_rows("inbox.csv", files.new_rows[::-1])
    write_rows("tagged.csv", sorted(files.reference_rows, key=lambda row: row["text"]))
    second = open_review()
    before, after = (corrected_table(own, own.documents.new).to_pylist() for own in (first, second))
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
    assert not any("screws" in own.group.keywords for own in second.open_groups())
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


def test_a_column_for_each_topic_is_exported_as_one(open_review, files, write_rows):
    marks = ("billing", "returns")
    rows = [{"text": row["text"]} | {own: int(own in row["topics"]) for own in marks} for row in files.reference_rows]
    write_rows("tagged.csv", rows)
    review = open_review()
    review.rename("billing", "money")
    table = corrected_table(review, review.documents.reference)
    assert table.column_names == ["text", "topics"]
    assert table["topics"].to_pylist()[:2] == [[], ["money"]]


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
