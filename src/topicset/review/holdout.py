"""Measure what the decisions did, on a part of the reference that they cannot touch."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from topicset.core.progress import Progress
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.features.fitting import fit_plain
from topicset.files.topic_list import TopicList
from topicset.metrics import Quality, evaluate
from topicset.review.documents import Document, Topics
from topicset.review.fitting import fit_tagger
from topicset.review.ledger import Ledger
from topicset.review.new_topics import new_topics_of, training_topics
from topicset.review.store import Store
from topicset.tagging.folds import assign_folds
from topicset.tagging.tagger import Tagger

_FOLDS = 5  # one is held out
_FEWEST_TEXTS = 10  # different tagged texts


class Effect(NamedTuple):
    """Held-out quality without the decisions, and with them."""

    before: Quality
    after: Quality


class Holdout:
    """A fixed test set from the reference.

    Its documents keep the tags of their file, so that agreeing with the tagger cannot raise its score.
    """

    def __init__(self, ledger: Ledger, store: Store, untrained: Tagger, progress: Progress) -> None:
        self._documents = ledger.documents
        documents = ledger.documents.all
        self._untrained = untrained
        tagged = [n for n, document in enumerate(documents) if not document.is_new and document.topics is not None]
        self._keys = _frozen_keys([documents[position] for position in tagged], store, untrained.random_state)
        self._held_out = [position for position in tagged if documents[position].key in self._keys]
        self._before = self._predict(ledger.files.identities, ledger.files.starting_list, progress)

    def measure(self, ledger: Ledger, progress: Progress) -> Effect:
        """Quality before and after. Renamings apply to the truth and to both, so a merge is no gain by itself.

        New topics are left out, since nobody has said which held-out documents have them.
        """
        truth = [ledger.names.names_of(ledger.files.identities[position] or ()) for position in self._held_out]
        before = list(map(ledger.names.names_of, self._before))
        if not ledger.training_decisions:
            return Effect(evaluate(truth, before), evaluate(truth, before))
        topics, _ = training_topics(ledger, self._untrained.n_jobs, self._keys)
        unknown = new_topics_of(ledger).keys() - chain.from_iterable(truth)
        predicted = self._predict(ledger.as_tags(topics), ledger.topic_list(), progress)
        named = (ledger.names.names_of(map(ledger.identity_of, tags)) for tags in predicted)
        after = [[name for name in names if name not in unknown] for names in named]
        return Effect(evaluate(truth, before), evaluate(truth, after))

    def _predict(self, topics: Sequence[Topics], topic_list: TopicList | None, progress: Progress) -> list[list[str]]:
        tagger = fit_tagger(self._untrained, self._documents, topics, topic_list, self._keys, progress)
        return tagger.predict([self._documents.all[position].text for position in self._held_out])


def _frozen_keys(tagged: list[Document], store: Store, seed: int | None) -> set[str]:
    """The held-out keys, drawn once and stored. They are drawn again if most are gone, or most of the rest."""
    present = {document.key for document in tagged}
    stored = store.held_out()
    if len(present) < _FEWEST_TEXTS:
        raise InputError(
            f"A review needs {_FEWEST_TEXTS} different tagged texts in the reference, and has {len(present)}."
        )
    n_remaining = len(stored & present)
    if len(stored) / 2 < n_remaining <= len(present) / 2:
        return stored
    sets = [document.topics or [] for document in tagged]
    names = sorted({topic for topic_set in sets for topic in topic_set})
    rows = fit_plain([document.text for document in tagged], "tf")[1]
    folds = assign_folds(rows, TopicSets.from_names(sets, names), _FOLDS, np.random.default_rng(seed))
    keys = {tagged[position].key for position in np.flatnonzero(folds == 0).tolist()}
    store.hold_out(keys)
    return keys
