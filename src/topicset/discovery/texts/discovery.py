"""From words to candidates: select the rows, set copies aside, search, and put the other rows and the copies back."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from topicset.core.rows import Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.groups import MAX_GROUPS, MAX_LEADS
from topicset.discovery.texts import betting, settings
from topicset.discovery.texts.copies import are_stock_answers, find_originals, is_template
from topicset.discovery.texts.corpus import Candidate, Corpus
from topicset.discovery.texts.minorities import find_minorities
from topicset.discovery.texts.new_topics import find_new_topics
from topicset.discovery.texts.nomination import complete, select, widen
from topicset.discovery.texts.phrases import Terms
from topicset.discovery.texts.pool import Pool
from topicset.discovery.texts.significance import Tests
from topicset.discovery.texts.words import frequencies, shared_words
from topicset.errors import InputError


def find_candidates(
    corpus: Shards[Corpus], n_batch: int, terms_of: Callable[[Corpus], Terms], alpha: float, run: Run
) -> tuple[list[Candidate], int | None]:
    """Candidates among the first `n_batch` positions, best first; and about the smallest size that could be proved.

    The other positions, if there are any, are the reference. Without one, the tests read documents through `terms_of`.
    """
    has_reference = corpus.total(Corpus.size) > n_batch
    budget = settings.WITH_REFERENCE if has_reference else settings.WITHOUT_REFERENCE
    selection = select(corpus, n_batch, budget, run.random)
    selected = selection.corpus
    rows, originals = _distinct_rows(selected, run.random)
    searched = selected.take(rows)
    in_batch = searched.positions < n_batch
    if has_reference and len(rows) and in_batch.all():
        raise InputError("The reference shares no words with the documents, or has only copies of them.")
    if np.count_nonzero(in_batch) < 2 * settings.MIN_MEMBERS:
        return [], None

    def in_whole_batch(candidates: list[Candidate]) -> list[Candidate]:
        """The candidates with their members as positions, joined by their copies and by unsearched rows."""
        groups = [_with_copies(rows[candidate.members], originals) for candidate in candidates]
        positions = [selected.positions[members] for members in groups]
        if groups and selection.totals is not None:
            positions = list(map(np.append, positions, complete(corpus, n_batch, selection, groups)))
        pairs = zip(candidates, positions, strict=True)
        return [candidate._replace(members=members[members < n_batch]) for candidate, members in pairs]

    present = shared_words(searched.present)
    n_copies = np.bincount(originals)[rows]
    if has_reference:
        topics = find_new_topics(Pool.of(present, in_batch, searched.sets, searched.embeddings, run), alpha, run)
        best = _best_few(_topical(topics, searched, n_copies), alpha, by_evidence=True)
        return in_whole_batch(best), betting.smallest_provable(int(in_batch.sum()), int((~in_batch).sum()), alpha)

    minorities = find_minorities(present, searched.embeddings, selection.weights[rows], run)
    untested = (Candidate(members, score, 1.0) for members, score in minorities)
    candidates = in_whole_batch(list(_topical(untested, searched, n_copies)))
    tests = _tests(corpus, searched, selection.totals, terms_of, run.random)
    tested = (candidate._replace(p_value=tests.p_value(candidate.members)) for candidate in candidates)
    return _best_few(tested, alpha, by_evidence=False), tests.smallest_provable(alpha)


def _tests(
    corpus: Shards[Corpus],
    searched: Corpus,
    totals: Integers | None,
    terms_of: Callable[[Corpus], Terms],
    random: np.random.Generator,
) -> Tests:
    """The tests of minorities. `totals` counts each word in the whole data, if only some of it was searched."""
    if totals is None:
        terms = terms_of(searched)
        return Tests(searched.positions, terms, frequencies(terms.present), searched.size(), np.arange(searched.size()))
    widened, in_sample = widen(corpus, searched.positions, random)
    rows, _ = _distinct_rows(widened, random)
    tested = widened.take(rows)
    terms = terms_of(tested)
    outside_phrases = (frequencies(terms.present) + 1e-9) / (frequencies(tested.present) + 1e-9)
    n_documents = corpus.total(Corpus.size)
    return Tests(tested.positions, terms, totals * outside_phrases, n_documents, np.flatnonzero(in_sample[rows]))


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


def _best_few(candidates: Iterable[Candidate], alpha: float, *, by_evidence: bool) -> list[Candidate]:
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
