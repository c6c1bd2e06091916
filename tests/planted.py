"""Texts with planted topics, and measures of what discovery finds in them."""

import numpy as np
from tiny_encoder import write_encoder


def f1(group, rows):
    return 2 * len(set(group.members) & set(rows)) / (len(group) + len(rows))


def summary(groups):
    return [(group.members.tolist(), group.p_value, group.description) for group in groups]


def synonyms(n_words):
    return [[f"w{topic}x{n}" for n in range(n_words)] for topic in range(4)]


def synonym_texts(families, *parts):
    """For each list of topic sizes, texts of four words from their topic's family. Few share a word."""
    random = np.random.default_rng(0)
    return [
        [" ".join(random.choice(families[topic], 4)) for topic, size in enumerate(sizes) for _ in range(size)]
        for sizes in parts
    ]


def new_synonym_topic(folder):
    """A batch whose last 30 texts are new, a reference of three topics of 300, and an encoder that sees the topics."""
    reference, batch = synonym_texts(synonyms(150), [300] * 3, [90, 90, 90, 30])
    return batch, reference, write_encoder(folder / "encoder", synonyms(150))


def texts_of(sizes, seed, alphabet=None):
    """Each topic draws half of its words from 40 of its own."""
    random, texts = np.random.default_rng(seed), []
    for topic, size in enumerate(sizes):
        for _ in range(size):
            words = np.where(
                random.random(16) < 0.5, 1000 + 40 * topic + random.integers(40, size=16), random.integers(300, size=16)
            )
            spelled = (
                f"w{word}" if alphabet is None else chr(alphabet + word) + chr(alphabet + word + 2000) for word in words
            )
            texts.append(("" if alphabet else " ").join(spelled))
    return texts
