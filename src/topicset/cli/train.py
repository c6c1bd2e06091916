"""topicset train"""

from pathlib import Path

import pyarrow as pa

from topicset.cli.console import abridged, notice, say, shortened, show_table, working
from topicset.cli.inputs import read_tagged
from topicset.cli.quality import show_measures, show_topics
from topicset.core.wording import counted
from topicset.distributed.parts.training import TrainingSummary, train_on
from topicset.distributed.parts.workers import workers_at
from topicset.errors import InputError
from topicset.files.options import Options
from topicset.files.outputs import MODEL, SUSPECT_COLUMNS, SUSPECTS, Outputs
from topicset.files.writing import write_file
from topicset.metrics import RARE_BELOW, weakest_topics
from topicset.tagging.tagger import Tagger, check_options

_ROWS_SHOWN = 5


def run_train(
    tagger: Tagger,
    files: list[str],
    output: Path,
    options: Options,
    suspects: Path | None = None,
    cluster: str | None = None,
) -> None:
    """Fit a tagger to the files, save it, and show how good it is."""
    check_options(tagger, on_cluster=cluster is not None)
    if cluster is not None and len(files) > 1:
        raise InputError("--cluster trains on one folder of parts. It does not apply corrections from later files.")
    outputs = Outputs({MODEL: output, SUSPECTS: suspects}, files)
    with working() as progress, workers_at(cluster, tagger.n_jobs) as workers:
        tagged = read_tagged(files, options, progress, workers=workers)
        outputs.check_replaceable()
        summary = train_on(tagger, tagged, progress)
    tagger.save(output)
    if suspects is not None:
        write_file(suspects, [summary.suspects])
    _show_learnt(summary, output)
    assert tagger.quality_ is not None
    show_measures(f"Quality on {counted(tagger.quality_.documents, 'held-out document')}", tagger.quality_)
    show_topics("Weakest topics", tagger.quality_, weakest_topics(tagger.quality_, _ROWS_SHOWN))
    _show_suspects(summary.suspects)


def _show_learnt(summary: TrainingSummary, output: Path) -> None:
    if rare := sorted(topic for topic, documents in summary.uses.items() if documents < RARE_BELOW):
        topics = f"{counted(len(rare), 'topic')} ({abridged(rare)})"
        notice(f"Too rare to learn well, with under {RARE_BELOW} documents: {topics}.")
    learnt = f"{counted(len(summary.uses), 'topic')} from {counted(summary.documents, 'document')}"
    notice(f"Learnt {learnt}; wrote {output}.", "green")


def _show_suspects(suspects: pa.Table) -> None:
    if not len(suspects):
        return
    say()
    say(f"Tags may be wrong in {counted(len(suspects), 'row')} (--suspects writes them all)", "bold")
    id_columns = [name for name in suspects.column_names if name not in SUSPECT_COLUMNS]
    places = ["file"] * (len(suspects["file"].unique()) > 1) + ["row", *id_columns]
    rows = []
    for row in suspects[:_ROWS_SHOWN].to_pylist():
        topics = abridged(row["topics"]), abridged(row["suggested"])
        rows.append((*(row[name] for name in places), shortened(row["text"], 80), *topics))
    show_table((*map(str.capitalize, places), "Text", "Tagged", "Suggested"), rows)
