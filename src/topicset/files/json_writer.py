"""A table's rows as JSON objects, made a column at a time. The text is what `to_json` gives for each row."""

from json.encoder import encode_basestring

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicset.core.rows import starts_of
from topicset.files.cells import TEXT, concatenated, is_text, to_json, values_of

_FLOATS = pa.float32(), pa.float64()


def json_records(table: pa.Table) -> pa.Array:
    pieces: list[str | pa.Array] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        finite = pc.if_else(pc.is_finite(column), column, None) if column.type in _FLOATS else column
        pieces += [f"{', ' if pieces else '{'}{to_json(name)}: ", _as_json(finite.combine_chunks())]
    return concatenated(*pieces, "}")


def _as_json(cells: pa.Array) -> pa.Array:
    if is_text(cells):
        texts = pa.array([text if text is None else encode_basestring(text) for text in cells.to_pylist()], TEXT)
    elif pa.types.is_boolean(cells.type) or pa.types.is_integer(cells.type):
        texts = cells.cast(TEXT)
    elif cells.type in _FLOATS and len(cells):
        texts = pa.array(to_json(cells.to_pylist())[1:-1].split(", "), TEXT)
    elif pa.types.is_list(cells.type) and not isinstance(cells.type.value_type, pa.JsonType):
        starts = starts_of(np.asarray(pc.list_value_length(cells).fill_null(0)))
        lists = pa.LargeListArray.from_arrays(starts, _as_json(cells.flatten()), mask=cells.is_null())
        texts = concatenated("[", pc.binary_join(lists, pa.scalar(", ", TEXT)), "]")
    else:
        texts = pa.array(map(to_json, values_of(cells)), TEXT)
    return texts.fill_null("null")
