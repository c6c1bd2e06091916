"""The rows of a request, for a model that was trained on a table."""

from typing import Any

import numpy as np

from topicset.errors import InputError
from topicset.features.documents import Frame
from topicset.tagging.tagger import Tagger, table_features
from topicset.web.schemas import Row


def documents_of(rows: list[Row], tagger: Tagger) -> Any:
    """The rows as `Tagger` takes them. Each must have every column, so that a misspelt name is no empty cell."""
    table = table_features(tagger)
    if table is None:
        raise InputError('This model takes texts. Send {"texts": ["..."]}.')
    if not rows:
        return []
    if table.schema is None:
        if not all(isinstance(row, list) and len(row) == table.n_columns for row in rows):
            raise InputError(
                f"This model's columns have no names. Send each row as a list of {table.n_columns:,} numbers."
            )
        return np.array(rows, np.float64)

    import pyarrow as pa

    from topicset.files.cells import column_of, kinds_of

    records = [row for row in rows if isinstance(row, dict)]
    if len(records) < len(rows):
        raise InputError('Send each row as an object, such as {"column": 1.5}.')
    columns = {}
    for name in table.schema.used:
        lacking = next((position for position, record in enumerate(records) if name not in record), None)
        if lacking is not None:
            raise InputError(f"rows.{lacking} lacks the column {name!r}. For an empty cell, send null.")
        cells = [record[name] for record in records]
        columns[name] = column_of(cells, kinds_of(cells))
    return Frame(pa.table(columns))


def column_names(tagger: Tagger) -> list[str] | None:
    """The columns that each row needs. None for a model of texts, or of columns without names."""
    table = table_features(tagger)
    return table.schema.used if table and table.schema else None


def blank_row(tagger: Tagger) -> Row | None:
    """A row that the model accepts. None for a model of texts."""
    table = table_features(tagger)
    if table is None:
        return None
    return [0.0] * table.n_columns if table.schema is None else dict.fromkeys(table.schema.used)
