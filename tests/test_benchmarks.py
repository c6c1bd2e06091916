import numpy as np

from benchmarks.labeling_paper import load
from benchmarks.proposing import matched_share


def test_the_labeling_reproduction_pools_mulans_training_and_test_files(write, tmp_path):
    header = "@relation a\n@attribute w1 numeric\n@attribute w2 numeric\n@attribute Label1 {0,1}\n@data\n"
    write("Arts1.xml", '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="Label1"/></labels>')
    write("Arts1-train.arff", header + "{0 2,2 1}\n")
    write("Arts1-test.arff", header + "{1 3}\n")
    [(name, (counts, topics))] = load(tmp_path).items()
    assert (name, counts.toarray().tolist(), topics) == ("arts", [[0, 3], [2, 0]], [[], ["Label1"]])


def test_a_true_topic_matches_only_one_proposed_topic():
    assert matched_share(list("aaaaabbb"), np.array([0, 0, 0, 1, 1, 2, 2, -1])) == 5 / 8
