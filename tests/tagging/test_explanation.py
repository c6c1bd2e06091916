import numpy as np
import pytest

from topicset import Tagger
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.features.text.counting import count_words
from topicset.tagging.explanation import word_spans
from topicset.tagging.methods.catalogue import METHODS

# "return" then "it" are a known pair, which must not be found across two texts.
EDGES = ["I want to return", "it arrived cracked", "", "...", "\u0301ﬁne, return\nit", "返品", "品 refund"]


@pytest.mark.parametrize("floor", [None, 0.95])
@pytest.mark.parametrize("method", METHODS)
def test_a_batch_is_explained_as_its_documents_are_alone(shop, inbox, method, floor):
    tagger, texts = Tagger(method).fit(shop.texts, shop.topics), EDGES + inbox.texts[:30]
    [part] = tagger.label_explained(texts, min_precision=floor)
    alone = [tagger.explain(text, min_precision=floor) for text in texts]
    assert part.labels.sets.split(part.explanations(tagger.topics_)) == alone
    assert part.needs_review.tolist() == tagger.tag(texts, min_precision=floor).needs_review
    spans = ((text, span) for text, own in zip(texts, alone, strict=True) for one in own for span in one.spans)
    assert part.quotes() == [text[start:end] for text, (start, end, _) in spans]


def test_evidence_is_shared_among_occurrences_and_faint_words_are_left_out():
    text = "x b x c z"
    found = count_words(Shards([[text]]), Run.of(0, 1))[0].locate(text)
    columns = found.features[[0, 1, 3, 4]].astype(np.uint32)
    assert word_spans(columns, np.float32([4, 3, 0.25, -9]), found) == [(2, 3, 3), (0, 1, 2), (4, 5, 2)]
    assert word_spans(columns, np.float32([0, -1, -1, 0]), found) == []


def test_evidence_has_no_function_words(tagger, inbox):
    quotes = {quote.lower() for quote in next(tagger.label_explained(inbox.texts)).quotes()}
    assert {"refund", "courier"} <= quotes
    assert not quotes & {"he", "the", "and", "are", "to", "my", "?", ","}


def test_a_function_word_is_evidence_for_a_topic_that_it_names_and_not_in_another_language():
    texts = ["why so late", "why so dear", "plants die fast", "cells die young"]
    tagger = Tagger().fit(texts, ["why", "why", "death", "death"])
    for text, word in ("why is the bus", "why"), ("the fish will die", "die"):
        start, end, _ = tagger.explain(text)[0].spans[0]
        assert text[start:end] == word
