"""Texts with planted topics, and measures of what discovery finds in them."""

import numpy as np


def f1(group, rows):
    return 2 * len(set(group.members) & set(rows)) / (len(group) + len(rows))


def summary(groups):
    return [(group.members.tolist(), group.p_value, group.description) for group in groups]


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
