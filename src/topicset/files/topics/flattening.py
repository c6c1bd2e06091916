"""Write topic sets into single cells, so that they read back the same."""

import pyarrow as pa
import pyarrow.compute as pc

from topicset.files.cells import TEXT, to_json

_MISREAD = r"[\n|;,]|^([\[({?<#]|(c|set|character)\(|__label__)|^$"


def flattened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of lists as cells that a person can read and edit: "a; b", or JSON if that would be misread."""
    if not (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)):
        return column
    if pa.types.is_floating(column.type.value_type) and not pc.list_flatten(column).null_count:
        return pc.binary_join(column.cast(pa.large_list(TEXT)), pa.scalar("; ", TEXT))
    if column.type.value_type not in (pa.string(), TEXT):
        return column
    lists = column.cast(pa.large_list(TEXT)).combine_chunks()
    cells = pc.binary_join(lists, pa.scalar("; ", TEXT))
    misread = pc.fill_null(pc.match_substring_regex(lists.flatten(), _MISREAD), True)
    as_json = pc.fill_null(pc.equal(pc.list_value_length(lists), 0), False).to_numpy(zero_copy_only=False)
    as_json[pc.list_parent_indices(lists).filter(misread).to_numpy()] = True
    json_cells = pa.array(map(to_json, lists.filter(as_json).to_pylist()), TEXT)
    return pa.chunked_array([pc.replace_with_mask(cells, as_json, json_cells)])
