"""Keep a model's held-out quality in its file."""

from dataclasses import astuple
from typing import Any

import numpy as np

from topicset.files.model_file import Contents
from topicset.metrics import MEASURES, Quality, TopicQuality


def store_quality(quality: Quality | None, contents: Contents) -> None:
    """Its `per_topic` must be in the order of the model's topics."""
    if quality is not None:
        contents.arrays["quality"] = np.array([*(getattr(quality, name) for name in MEASURES), quality.documents])
        contents.arrays["quality.topics"] = np.array(list(map(astuple, quality.per_topic.values())))


def restore_quality(contents: Contents, topics: list[Any]) -> Quality | None:
    """None for a model that was saved without it."""
    if "quality" not in contents.arrays:
        return None
    example_f1, micro_f1, macro_f1, exact_match, documents = contents.array("quality", np.float64, 5).tolist()
    rows = contents.array("quality.topics", np.float64, len(topics), 5).tolist()
    per_topic = {
        topic: TopicQuality(precision, recall, f1, int(support), int(predicted))
        for topic, (precision, recall, f1, support, predicted) in zip(topics, rows, strict=True)
    }
    return Quality(example_f1, micro_f1, macro_f1, exact_match, int(documents), per_topic)
