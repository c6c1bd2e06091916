import json

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from topicset import InputError, evaluate_ranking


def test_top_gives_the_likeliest_topics_in_order(tagger, inbox):
    tags = tagger.tag([*inbox.texts, ""], top=3)
    probabilities = tagger.predict_proba(inbox.texts)
    assert tags.probabilities[:-1] == (-np.sort(-probabilities)[:, :3]).tolist()
    assert [topics[0] for topics in tags.topics[:-1]] == [tagger.topics_[best] for best in probabilities.argmax(axis=1)]
    assert tags.topics[-1] == []
    assert tags.needs_review[:-1] == tagger.tag(inbox.texts).needs_review
    assert len(tagger.tag(inbox.texts, top=100).topics[0]) == 8
    with pytest.raises(InputError, match="whole number"):
        tagger.tag(inbox.texts, top=0)


def test_the_measures_match_scikit_learn_and_a_count():
    random = np.random.default_rng(0)
    scores = random.random((60, 9))
    truth = random.random((60, 9)) < 0.25
    order = np.argsort(-scores)
    ranking = evaluate_ranking([np.flatnonzero(row).tolist() for row in truth], order.tolist(), 4)
    has_topic = truth.any(axis=1)
    for k in range(1, 5):
        hits = np.take_along_axis(truth, order[:, :k], axis=1)[has_topic]
        assert ranking.ndcg_at[k] == pytest.approx(ndcg_score(truth[has_topic], scores[has_topic], k=k))
        assert ranking.precision_at[k] == pytest.approx(hits.mean())
        assert ranking.recall_at[k] == pytest.approx((hits.sum(axis=1) / truth[has_topic].sum(axis=1)).mean())


def test_from_the_command_line(cli, model, tagger, demo_folder, inbox, tmp_path):
    cli("tag", model, demo_folder / "inbox.csv", "--top", 3, "--explain", "-o", "out.jsonl")
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines())
    ranked = tagger.tag(inbox.texts, top=3).topics
    assert [row["predicted_topics"] for row in rows] == ranked
    measured = json.loads(cli("evaluate", model, demo_folder / "inbox.csv", "--top", 3, "--json").out)
    assert measured["ndcg_at"]["3"] == evaluate_ranking(inbox.topics, ranked, 3).ndcg_at[3]


def test_results_as_frames_and_in_a_notebook(tagger, inbox):
    tags = tagger.tag(inbox.texts)
    assert tags.to_frame().to_dict("list") == tags._asdict() | {"familiarity": tags.familiarity}
    assert tagger.quality_.to_frame().loc["billing", "f1"] == tagger.quality_.per_topic["billing"].f1
    assert f"{tagger.quality_.example_f1:.3f}" in tagger.quality_._repr_html_()
    assert "&lt;b&gt;" in type(tagger)().fit(["x y", "z w"], ["<b>", "c"]).tag(["x"])._repr_html_()


def test_a_precision_floor_holds_for_the_likeliest_topics_too(tagger, shop):
    suggested = tagger.tag(shop.texts, top=5, min_precision=0.5).topics
    hits = [topic in truth for topics, truth in zip(suggested, shop.topics, strict=True) for topic in topics]
    assert np.mean(hits) >= 0.5


def test_tags_can_be_rebuilt_from_their_lists(tagger):
    assert tagger.tag(["refund"])._replace(needs_review=[True]).to_frame().needs_review.tolist() == [True]
