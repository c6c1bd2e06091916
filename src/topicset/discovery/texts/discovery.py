"""From words to candidates: select the rows, set copies aside, search, and put the other rows and the copies back."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from topicset.core.rows import Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.groups import MAX_GROUPS, MAX_LEADS
from topicset.discovery.texts import betting, settings, significance
from topicset.discovery.texts.copies import are_stock_answers, find_originals, is_template
from topicset.discovery.texts.corpus import Candidate, Corpus
from topicset.discovery.texts.minorities import find_minorities
from topicset.discovery.texts.new_topics import find_new_topics
from topicset.discovery.texts.nomination import complete, select
from topicset.discovery.texts.phrases import Terms
from topicset.discovery.texts.pool import Pool
from topicset.discovery.texts.words import frequencies, shared_words
from topicset.errors import InputError


def find_candidates(
    corpus: Shards[Corpus], n_batch: int, terms_of: Callable[[Corpus], Terms], alpha: float, run: Run
) -> tuple[list[Candidate], int | None]:
    """Candidates among the first `n_batch` positions, best first; and about the smallest size that could be proved.

    The other positions, if there are any, are the reference. Without one, the tests read documents through `terms_of`.
    """
    n_rows = corpus.total(Corpus.size)
    has_reference = n_rows > n_batch
    selection = select(
        corpus, n_batch, settings.WITH_REFERENCE if has_reference else settings.WITHOUT_REFERENCE, run.random
    )
    selected = selection.corpus
    rows, originals = _distinct_rows(selected, run.random)
    searched = selected.take(rows)
    in_batch = searched.positions < n_batch
    if has_reference and len(rows) and in_batch.all():
        raise InputError("The reference shares no words with the documents, or has only copies of them.")
    if np.count_nonzero(in_batch) < 2 * settings.MIN_MEMBERS:
        return [], None

    found: Iterable[Candidate]
    present = shared_words(searched.present)
    if has_reference:
        found = find_new_topics(Pool.of(present, in_batch, searched.sets, searched.embeddings, run), alpha, run)
        smallest = betting.smallest_provable(int(in_batch.sum()), int((~in_batch).sum()), alpha)
    else:
        weights = selection.weights[rows]
        minorities = find_minorities(present, searched.embeddings, weights, run)
        terms = terms_of(searched)
        uses = frequencies(terms.present).astype(np.float64)
        if selection.totals is not None:  # a word is taken to be in phrases as often as it is in the searched rows
            uses = selection.totals * (uses + 1e-9) / (frequencies(searched.present) + 1e-9)
        n_documents = len(rows) if selection.totals is None else n_rows
        tests = significance.Tests(terms, uses / uses.sum(), n_documents, np.flatnonzero(weights == weights.max()))
        found = (Candidate(members, score, tests.p_value(members)) for members, score in minorities)
        smallest = tests.smallest_provable(alpha)

    candidates = _best_few(_topical(found, searched, np.bincount(originals)[rows]), alpha, has_reference)
    groups = [_with_copies(rows[candidate.members], originals) for candidate in candidates]
    positions = [selected.positions[members] for members in groups]
    if groups and selection.totals is not None:
        positions = list(map(np.append, positions, complete(corpus, n_batch, selection, groups)))
    pairs = zip(candidates, positions, strict=True)
    return [candidate._replace(members=members[members < n_batch]) for candidate, members in pairs], smallest


def _distinct_rows(corpus: Corpus, random: np.random.Generator) -> tuple[Integers, Integers]:
    """The rows to search, and the row that stands for each row.

    They are one of each set of copies, if it shares a word with another. They come in a random order, so that neither
    a tie nor the layout of the shards favours a side.
    """
    order = np.argsort(corpus.positions)[random.permutation(corpus.size())]
    originals = np.empty_like(order)
    originals[order] = order[find_originals(shared_words(corpus.present)[order], random)]
    rows = order[originals[order] == order]
    present = corpus.present[rows]
    return rows[present @ (frequencies(present) > 1) > 0], originals


def _topical(candidates: Iterable[Candidate], searched: Corpus, n_copies: Integers) -> Iterator[Candidate]:
    """Take out stock answers, and then the candidates that are too small or are templates."""
    by_words = not searched.embeddings.size
    is_shared = frequencies(searched.present) > 1
    for candidate in candidates:
        members = candidate.members
        members = members[~are_stock_answers(searched.present, members, n_copies, by_words=by_words)]
        if len(members) >= settings.MIN_MEMBERS and not is_template(searched.present[members][:, is_shared]):
            yield candidate._replace(members=members)


def _best_few(candidates: Iterable[Candidate], alpha: float, by_evidence: bool) -> list[Candidate]:
    """Enough groups and leads. If the candidates come `by_evidence`, no group will follow the leads."""
    groups = []
    leads = []
    for candidate in candidates:
        if candidate.p_value <= alpha:
            groups.append(candidate)
        else:
            leads.append(candidate)
        if len(groups) == MAX_GROUPS or (by_evidence and len(leads) == MAX_LEADS):
            break
    return sorted(groups + leads[:MAX_LEADS], key=lambda candidate: -candidate.score)


def _with_copies(members: Integers, originals: Integers) -> Integers:
    """The members, each beside its copies."""
    ranks = np.full(len(originals), len(members))
    ranks[members] = np.arange(len(members))
    rows = np.flatnonzero(ranks[originals] < len(members))
    return rows[np.argsort(ranks[originals[rows]], kind="stable")]
