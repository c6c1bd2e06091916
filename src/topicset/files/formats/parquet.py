"""Parquet."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet

from topicset.core import limits
from topicset.files.headers import table_with_header
from topicset.files.source import BLOCK, Batch, Source


def read_parquet(source: Source) -> Iterator[Batch]:
    with source.seekable() as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=BLOCK, pre_buffer=False)
            unpacked = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
            source.check_expansion(unpacked)
            names = file.schema_arrow.names
            n_rows = file.metadata.num_rows
            seen = 0
            if len(names) > limits.COLUMNS:
                raise source.error(f"it has {len(names):,} columns; the limit is {limits.COLUMNS:,}.")
            batch_size = min(max(2 * BLOCK * n_rows // max(unpacked, 1), 1), 16_384)
            for batch in file.iter_batches(batch_size, use_threads=False):
                batch.validate(full=True)
                seen += batch.num_rows
                source.done = seen / n_rows
                yield Batch(table_with_header(batch.columns, names))
            if not seen:
                yield Batch(table_with_header(file.schema_arrow.empty_table().columns, names))
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise source.error(f"it is not a whole Parquet file ({str(error).splitlines()[0]})") from None
