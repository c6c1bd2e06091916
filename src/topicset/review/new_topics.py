"""Learn a new topic although older documents about it do not have it.

A document that was tagged before a topic existed says nothing about that topic. Most such documents do lack it, and
training needs them as examples of that. So this is positive-unlabelled learning in two steps: a linear SVM, scored out
of fold, picks out the ones that resemble the topic's documents, and the tagger is trained without those.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from topicset.core.rows import Flags, Integers
from topicset.features.fitting import fit_plain
from topicset.review.decisions import Naming, Tagging
from topicset.review.documents import Topics
from topicset.review.ledger import Ledger

_FEWEST_DOCUMENTS = 5  # with a topic, and without it, to judge by
_FOLDS = 5
_MOST_UNKNOWN = 2500  # documents that one SVM is fitted on
_PENALTY = 0.03  # small, so that the SVM does not learn the unknown documents by heart
_TOP_SHARE = 0.25  # of the topic's documents: few documents about anything else score as high as these
_MARGIN = 1.5  # times the estimated number are taken, since the ranking is not perfect
_ALPHA = 0.01  # unless the topic's documents score higher than the others at this level, it has no common subject
_MOST_LIKELY = 0.25  # of the unknown documents


class Likely(NamedTuple):
    """A document that probably has a topic which did not exist when it was tagged."""

    position: int
    topic: str
    since: int  # the number of the decision that brought in the topic


def new_topics_of(ledger: Ledger) -> dict[str, int]:
    """The topics that decisions brought in, each with the number of the first one that gave it.

    The reference may have them too, if it is an export, but only on documents that decisions gave them to.
    """
    first_given: dict[str, int] = {}
    for entry in ledger.entries:
        match entry.decision:
            case Naming(topic):
                first_given.setdefault(ledger.names.name_of(topic), entry.number)
            case Tagging(_, topics):
                for name in ledger.names.names_of(topics):
                    first_given.setdefault(name, entry.number)
    in_files = ledger.files.tally(ledger.names).topics
    for position, document in enumerate(ledger.documents.all):
        if ledger.documents.source_of(document) is ledger.documents.first and position not in ledger.decided:
            for name in in_files[position] or ():
                first_given.pop(name, None)
    unlisted = ledger.topic_counts.keys() - ledger.listed.keys()
    return {name: number for name, number in first_given.items() if name in unlisted}


def training_topics(
    ledger: Ledger, n_jobs: int | None, hidden: Collection[str] = ()
) -> tuple[list[Topics], list[Likely]]:
    """Each document's topics to train on, and the documents that likely have a new topic, likeliest first.

    Those documents are left out, as are the `hidden` keys.
    """
    documents = ledger.documents.all
    pairs = zip(documents, ledger.topics, strict=True)
    topics = [None if document.key in hidden else names for document, names in pairs]
    likely = list(_likely_documents(ledger, topics, n_jobs))
    return without_likely(topics, likely), likely


def without_likely(topics: Sequence[Topics], likely: Iterable[Likely]) -> list[Topics]:
    """The topics with the likely documents as not tagged. No topic loses over half of its documents that way."""
    kept = list(topics)
    spare = {topic: count // 2 for topic, count in Counter(chain.from_iterable(filter(None, topics))).items()}
    for position, _, _ in likely:
        names = kept[position] or []
        if all(spare[name] for name in names):
            spare |= {name: spare[name] - 1 for name in names}
            kept[position] = None
    return kept


def features_of(texts: list[str], n_jobs: int | None = None) -> Any:
    """The texts as a sparse TF-IDF matrix, with the 32-bit indices that LIBLINEAR needs."""
    featurizer, rows = fit_plain(texts, "log-tfidf", n_jobs=n_jobs)
    features = rows.to_scipy(featurizer.n_features)
    features.indices = features.indices.astype(np.int32)
    features.indptr = features.indptr.astype(np.int32)
    return features


def _likely_documents(ledger: Ledger, topics: list[Topics], n_jobs: int | None) -> Iterator[Likely]:
    new_topics = {
        topic: since
        for topic, since in new_topics_of(ledger).items()
        if ledger.topic_counts[topic] >= _FEWEST_DOCUMENTS
    }
    tagged = [position for position, names in enumerate(topics) if names is not None]
    if not new_topics or not tagged:
        return
    documents = ledger.documents.all
    features = features_of([documents[position].text for position in tagged], n_jobs)
    checked_by = np.array([ledger.checked.get(documents[position].key, 0) for position in tagged])
    for topic, since in new_topics.items():
        has_topic = np.array([topic in (topics[position] or ()) for position in tagged])
        for row in resembling_rows(features, has_topic):
            if checked_by[row] < since:
                yield Likely(tagged[row], topic, since)


def resembling_rows(features: Any, has_topic: Flags) -> list[int]:
    """The rows without the topic that most resemble those with it, highest score first.

    Rows about the topic score alike whether or not they have it. So for each unknown row that scores as high as the
    topic's top quarter, about four are about the topic.
    """
    from scipy.stats import mannwhitneyu  # imported late, since most reviews start with no new topic
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import LinearSVC

    if min(has_topic.sum(), (~has_topic).sum()) < _FEWEST_DOCUMENTS or not features.nnz:
        return []
    svm = LinearSVC(C=_PENALTY, class_weight="balanced", tol=0.01, random_state=0)
    scores = cross_val_predict(svm, features, has_topic, cv=_splits(has_topic), method="decision_function")
    if mannwhitneyu(scores[has_topic], scores[~has_topic], alternative="greater").pvalue > _ALPHA:
        return []
    unknown = np.flatnonzero(~has_topic)
    n_estimated = np.sum(scores[unknown] > np.quantile(scores[has_topic], 1 - _TOP_SHARE)) / _TOP_SHARE
    n_taken = int(min(_MARGIN * n_estimated, _MOST_LIKELY * len(unknown)))
    return unknown[np.argsort(-scores[unknown], kind="stable")[:n_taken]].tolist()


def _splits(has_topic: Flags) -> Iterator[tuple[Integers, Integers]]:
    """The rows to fit on and to score in each fold. Every row is scored, but a sample of the unknown ones is fitted."""
    from sklearn.model_selection import StratifiedKFold

    for fitted, scored in StratifiedKFold(_FOLDS).split(has_topic, has_topic):
        unknown = fitted[~has_topic[fitted]]
        sample = unknown[:: 1 + len(unknown) // _MOST_UNKNOWN]
        yield np.union1d(fitted[has_topic[fitted]], sample), scored
