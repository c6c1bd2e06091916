import numpy as np

from topicset.core.rows import rows_from_matrix
from topicset.core.topic_sets import TopicSets
from topicset.tagging.methods.knn import NearestNeighbours


def test_a_tags_evidence_adds_up_to_the_cosines_of_its_voters():
    random = np.random.default_rng(0)
    matrix, truth = random.random((50, 20)) * (random.random((50, 20)) < 0.5), random.random((40, 4)) < 0.5
    known, new = np.split(matrix / np.linalg.norm(matrix, axis=1, keepdims=True), [40])
    model = NearestNeighbours.of(rows_from_matrix(known), TopicSets.from_matrix(truth), (20, 4), 3)
    sets, _ = model.label(rows_from_matrix(new))
    cosines = new @ known.T
    is_near = cosines >= np.sort(cosines)[:, [-3]]
    assert (sets.to_matrix(4) == (is_near.astype(int) @ truth >= 2)).all()
    totals = model.evidence(rows_from_matrix(new), sets).to_scipy(20).sum(axis=1)
    np.testing.assert_allclose(totals, (cosines * is_near @ truth)[sets.documents, sets.topics], rtol=1e-5)
