"""topicset tag"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from topicset.cli.console import notice, shortened, show_table, working
from topicset.cli.inputs import show_found
from topicset.cli.output import send
from topicset.cli.request import Request
from topicset.files.dataset import Dataset, read_batches
from topicset.files.options import Layout, Options
from topicset.files.reading import opened
from topicset.files.writing import check_output, output_format
from topicset.tagged_table import tagged_table
from topicset.tagger import Tagger
from topicset.wording import counted

_ROWS_ON_A_TERMINAL = 200


def run_tag(request: Request, file: str, output: Path | None, options: Options, *, explain: bool) -> None:
    if output is not None:
        output_format(output)
        check_output(output, [request.model, Path(file)])
    totals = Counter[str]()
    with working() as progress:
        tagger = request.load()
        with opened(file, options, Layout.from_stored(tagger.layout_)) as source:
            batches = read_batches(source)
            first = next(batches)
            show_found(first)
            if output is None and sys.stdout.isatty():
                show_tags(tagger, first.head(_ROWS_ON_A_TERMINAL), request.min_precision, explain=explain)
                if len(first) > _ROWS_ON_A_TERMINAL or next(batches, None):
                    notice("These are the first rows. To tag them all, write a file with -o, or pipe the output.")
                return

            def tables() -> Iterator[pa.Table]:
                for batch in chain([first], batches):
                    table = tagged_table(tagger, batch, request.min_precision, explain=explain)
                    flags = table.column(batch.table.num_columns + 2)
                    totals.update(rows=len(batch), unsure=pc.sum(flags, min_count=0).as_py())
                    yield table
                    progress("Tagging", source.done)

            send(tables(), output, source.found)
    written = f"; wrote {output}" if output else ""
    notice(f"Tagged {counted(totals['rows'], 'row')}, with {totals['unsure']:,} marked for review{written}.", "green")


def show_tags(tagger: Tagger, batch: Dataset, min_precision: float | None = None, *, explain: bool) -> None:
    """The tags as a table for a person to read."""
    added = tagged_table(tagger, batch, min_precision, explain=explain).columns[batch.table.num_columns :]
    texts = batch.texts if batch.features is None else [f"row {row + 1}" for row in range(len(batch))]
    rows = []
    for text, topics, probabilities, unsure, *evidence in zip(
        texts, *(cells.to_pylist() for cells in added), strict=True
    ):
        tags = ", ".join(f"{topic} {chance:.0%}" for topic, chance in zip(topics, probabilities, strict=True)) or "none"
        rows.append((shortened(text, 120), f"{tags} (review)" if unsure else tags, *evidence))
    show_table(("Text", "Topics", "Evidence")[: 2 + explain], rows)
