"""Choose the untagged texts to learn from."""

from typing import Any

import numpy as np

from topicset.core.rows import Integers
from topicset.core.shards import Shards
from topicset.features.documents import as_texts
from topicset.tagging.guessing import settings


def room_for_untagged(n_tagged: int, n_untagged: int, n_topics: int, *, has_teacher: bool) -> int:
    """How many to use. On words alone, they add little unless they outnumber the tagged ones."""
    room = min(n_untagged, settings.MOST_UNTAGGED, settings.MOST_SCORES // n_topics - n_topics - n_tagged)
    is_worthwhile = n_tagged <= settings.MOST_TAGGED and room > (0 if has_teacher else n_tagged)
    return room if is_worthwhile else 0


def sample_texts(columns: Shards[Any], size: int, known: list[str], random: np.random.Generator) -> list[str]:
    """Up to `size` of the texts, at random: none blank, none twice, and none of the `known` ones."""
    *first_rows, n_rows = columns.first_rows(len)
    chosen = np.sort(random.choice(n_rows, size, replace=False))
    texts = dict.fromkeys(columns.total(_texts_at, Shards[int](first_rows), chosen))
    for text in known:
        texts.pop(text, None)
    return [text for text in texts if text.strip()]


def _texts_at(column: Any, first_row: int, chosen: Integers) -> list[str]:
    positions = chosen[(chosen >= first_row) & (chosen < first_row + len(column))] - first_row
    return as_texts([column[row] for row in positions] if isinstance(column, list) else column.take(positions))
