"""topicset train"""

import shlex
from collections import Counter
from itertools import chain
from pathlib import Path

import pyarrow as pa

from topicset.cli.console import notice, say, shortened, show_table, working
from topicset.cli.inputs import EMPTY_CELLS, check_against_list, read_for_training, show_left_out
from topicset.cli.quality import show_measures, show_topics
from topicset.cli.reading_options import flags_of
from topicset.core.wording import abridged, counted, with_name
from topicset.distributed.parts.training import TrainingSummary, train_on
from topicset.distributed.parts.workers import workers_at
from topicset.errors import InputError
from topicset.files.corrections import NoTagsError
from topicset.files.options import Options
from topicset.files.outputs import MODEL, SUSPECT_COLUMNS, SUSPECTS, Outputs
from topicset.files.topic_list import read_topic_list
from topicset.files.writing import write_file
from topicset.metrics import RARE_BELOW, weakest_topics
from topicset.tagging.tagger import Tagger, check_options, table_features

_ROWS_SHOWN = 5


def run_train(
    tagger: Tagger,
    files: list[str],
    output: Path,
    options: Options,
    suspects: Path | None = None,
    cluster: str | None = None,
    topic_list: Path | None = None,
) -> None:
    """Fit a tagger to the files, save it, and show how good it is."""
    check_options(tagger, on_cluster=cluster is not None)
    if cluster is not None and len(files) > 1:
        raise InputError("--cluster trains on one folder of parts. It does not apply corrections from later files.")
    outputs = Outputs({MODEL: output, SUSPECTS: suspects}, [*files, *filter(None, [topic_list])])
    listed = None if topic_list is None else read_topic_list(topic_list)
    known = listed.ids_and_names if listed else []
    with working() as progress, workers_at(cluster, tagger.n_jobs) as workers:
        try:
            training = read_for_training(files, options, progress, None, known, workers, needs_tags=listed is None)
        except NoTagsError as error:
            advice = "" if listed else " For texts with no tags, give --topic-list; topicset propose drafts one."
            raise InputError(f"{error}{advice}") from None
        if listed is not None:
            tags = training.shards.total(lambda corpus: Counter(chain.from_iterable(corpus.topics)))
            check_against_list(tags, listed, is_named=bool(options.topics))
        outputs.check_replaceable()
        summary = train_on(tagger, training, progress, listed)
    tagger.save(output)
    if suspects is not None:
        write_file(suspects, [summary.suspects])
    _show_untagged(summary, tagger, has_empty_cells=bool(training.first.topic_columns))
    _show_learnt(summary, tagger, output)
    if tagger.quality_ is None:
        say("Quality is unknown, since no row is tagged.", "bold")
        command = shlex.join(["topicset", "review", files[0], "--topic-list", str(topic_list), *flags_of(options)])
        say(f"To find out, tag 100 random rows and train again, or run: {command}")
        return
    show_measures(f"Quality on {counted(tagger.quality_.documents, 'held-out document')}", tagger.quality_)
    show_topics("Weakest topics", tagger.quality_, weakest_topics(tagger.quality_, _ROWS_SHOWN), tagger.names_)
    _show_suspects(summary.suspects, tagger.names_)


def _show_untagged(summary: TrainingSummary, tagger: Tagger, *, has_empty_cells: bool) -> None:
    guessed, learnt, unseeded = summary.use
    if guessed:
        texts = f"{counted(summary.untagged, 'row')} not tagged yet"
        if guessed < summary.untagged:
            texts = f"{counted(guessed, 'different text')} among {texts}"
        aside = f" Set aside {guessed - learnt:,} that are far from every topic." if learnt < guessed else ""
        advice = f" {EMPTY_CELLS}" if has_empty_cells else ""
        notice(f"Guessed the topics of {texts}.{aside}{advice}")
    elif summary.untagged:
        could_guess = tagger.method == "auto" and table_features(tagger) is None
        reason = "guessing their topics would add little" if could_guess else "only auto guesses, and only from texts"
        show_left_out(summary.untagged, f", as {reason}")
    if unseeded:
        topics = abridged([with_name(tagger.topics_[topic], tagger.names_) for topic in unseeded])
        notice(
            f"Not learnt, as no text has a word of the name: {counted(len(unseeded), 'topic')} ({topics}). "
            "Add a description, tag a few rows, or use --teacher."
        )
    if tagger.teacher is not None and not guessed:
        notice("The teacher was not used: it guesses the topics of untagged texts, and none was learnt from.")


def _show_learnt(summary: TrainingSummary, tagger: Tagger, output: Path) -> None:
    rare = sorted(with_name(topic, tagger.names_) for topic, uses in summary.uses.items() if uses < RARE_BELOW)
    if rare and not summary.use.learnt:
        topics = f"{counted(len(rare), 'topic')} ({abridged(rare)})"
        notice(f"Too rare to learn well, with under {RARE_BELOW} documents: {topics}.")
    documents = counted(summary.documents, "document")
    if summary.use.learnt:
        documents = f"{summary.documents:,} tagged and {counted(summary.use.learnt, 'untagged document')}"
    notice(f"Learnt {counted(len(summary.uses), 'topic')} from {documents}; wrote {output}.", "green")


def _show_suspects(suspects: pa.Table, names: dict[str, str]) -> None:
    if not len(suspects):
        return
    say()
    say(f"Tags may be wrong in {counted(len(suspects), 'row')} (--suspects writes them all)", "bold")
    id_columns = [name for name in suspects.column_names if name not in SUSPECT_COLUMNS]
    has_several_files = len(suspects["file"].unique()) > 1
    places = ["file", "row", *id_columns] if has_several_files else ["row", *id_columns]
    rows = []
    for row in suspects[:_ROWS_SHOWN].to_pylist():
        topics = (abridged([with_name(topic, names) for topic in row[column]]) for column in ("topics", "suggested"))
        rows.append((*(row[name] for name in places), shortened(row["text"], 80), *topics))
    show_table((*map(str.capitalize, places), "Text", "Tagged", "Suggested"), rows)
