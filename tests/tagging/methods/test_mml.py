import numpy as np
import pytest
from paper_mml import PaperMML, all_sets, cosine, dice
from sklearn.metrics.pairwise import pairwise_kernels

from topicset.core.rows import rows_from_matrix
from topicset.estimators import MaxMarginLabeler
from topicset.tagging.linear.weights import Weights
from topicset.tagging.methods.mml.embedding import size_vectors, width_of
from topicset.tagging.methods.mml.model import MarginModel

SIMILARITIES = "dice", "cosine"


def random_problem(seed, n_documents=14, n_topics=6):
    """Sets of every density, always with an empty one and a full one."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n_documents, 8)) * (random.random((n_documents, 8)) < 0.6)
    y = random.random((n_documents, n_topics)) < random.random((n_documents, 1))
    y[0], y[1] = False, True
    return x / 2, y.astype(int), random


def assert_decodes_like_brute_force(labeler, paper, x, kernel_rows, n_topics):
    for predicted, kernel_row in zip(labeler.predict(x), kernel_rows, strict=True):
        scores = {candidate: paper.score(kernel_row, candidate) for candidate in all_sets(n_topics)}
        assert scores[frozenset(np.flatnonzero(predicted).tolist())] == pytest.approx(max(scores.values()), abs=2e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_solver_and_decoder_match_the_papers_dual(similarity, loss, seed):
    x, y, random = random_problem(seed)
    C, weights = [0.1, 1, 10, 1][seed], random.uniform(0.5, 2, len(x))
    labeler = MaxMarginLabeler(C, similarity=similarity, loss=loss, tol=2e-6, max_iter=50_000).fit(x, y, weights)
    paper = PaperMML(x @ x.T, y, similarity, C * weights, squared=loss == "squared_hinge")
    assert labeler.objective_ == pytest.approx(paper.objective, rel=1e-5)
    new = random.normal(size=(6, x.shape[1]))
    assert_decodes_like_brute_force(labeler, paper, new, new @ x.T, y.shape[1])


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_large_sets_match_the_papers_dual(similarity):
    x, y, _ = random_problem(5, n_documents=8, n_topics=40)
    labeler = MaxMarginLabeler(similarity=similarity, tol=2e-6, max_iter=50_000).fit(x, y)
    assert labeler.objective_ == pytest.approx(PaperMML(x @ x.T, y, similarity, np.ones(8)).objective, rel=1e-4)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "precomputed"])
def test_other_kernels_match_the_papers_dual(kernel):
    x, y, random = random_problem(7)
    new = random.normal(size=(6, x.shape[1])) / 2
    metric = "laplacian" if kernel == "precomputed" else kernel
    gram, rows = (pairwise_kernels(part, x, metric=metric, gamma=0.5) for part in (x, new))
    if kernel == "precomputed":
        x, new = gram, rows
    labeler = MaxMarginLabeler(kernel=kernel, gamma=0.5, tol=2e-6, max_iter=50_000).fit(x, y)
    paper = PaperMML(gram, y, "dice", np.ones(len(y)))
    assert labeler.objective_ == pytest.approx(paper.objective, rel=1e-5)
    assert_decodes_like_brute_force(labeler, paper, new, rows, y.shape[1])


def test_the_reported_gap_bounds_the_distance_from_the_optimum():
    x, y, _ = random_problem(3)
    labeler = MaxMarginLabeler(10, tol=0.05).fit(x, y)
    optimum = PaperMML(x @ x.T, y, "dice", np.full(len(x), 10)).objective
    assert labeler.duality_gap_ <= 0.05
    assert labeler.objective_ <= optimum <= labeler.objective_ / (1 - labeler.duality_gap_)


@pytest.mark.parametrize(("similarity", "exact"), [("dice", dice), ("cosine", cosine)])
def test_size_vectors_reproduce_the_similarity_even_for_sizes_never_seen(similarity, exact):
    h = size_vectors(similarity, np.bincount([0, 1, 1, 2, 5, 9]), 60, 1e-12).astype(float)
    for a in 1, 2, 5, 9:
        expected = [exact(set(range(a)), set(range(b))) for b in range(1, 61)]
        assert np.minimum(a, np.arange(1, 61)) * (h[1:] @ h[a]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("shift", [-3, -1, 0, 1])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_skipping_sizes_never_loses_the_best_set(similarity, shift):
    random, n_topics = np.random.default_rng(0), 70
    h = size_vectors(similarity, np.ones(12, int), n_topics, 1e-9)
    points = random.normal(size=(300, width_of(n_topics, h.shape[1]))).astype(np.float32)
    points[:, :n_topics] += shift * np.sign(h[1, 0])
    points[:, n_topics * h.shape[1]] *= 5
    weights = Weights.zeros(np.ones(300, bool), points.shape[1])._replace(dense=points)
    sets, _ = MarginModel(weights, h).label(rows_from_matrix(np.eye(300)))
    for point, chosen in zip(points, sets.to_matrix(n_topics), strict=True):
        gains, empty = h @ point[: n_topics * h.shape[1]].reshape(-1, n_topics), point[n_topics * h.shape[1]]
        best = max(empty, *(np.sort(gains[size])[-size:].sum() for size in range(1, n_topics + 1)))
        assert (gains[chosen.sum(), chosen].sum() if chosen.any() else empty) == pytest.approx(best, abs=1e-4)


def test_a_word_that_marks_a_combination_gives_both_topics():
    """The paper's example: "qbit" is rare in physics and in computing, and means the two together."""
    atom, compiler, qbit = np.eye(3)
    x = np.array([atom] * 30 + [compiler] * 30 + [qbit] * 3)
    y = np.array([[1, 0, 0]] * 30 + [[0, 1, 0]] * 30 + [[1, 1, 0]] * 3)
    assert MaxMarginLabeler().fit(x, y).predict(np.eye(3)).tolist() == [[1, 0, 0], [0, 1, 0], [1, 1, 0]]


def test_the_leading_component_is_positive_whatever_the_sizes():
    """Folds with different guesses have different sizes, and the blend's calibrator reads all their scores alike."""
    random = np.random.default_rng(0)
    for largest in range(1, 15):
        assert (size_vectors("dice", random.integers(1, 100, largest + 1), 20, 0.5)[1:, 0] > 0).all()
