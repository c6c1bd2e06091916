"""topicset trends"""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from topicset.cli.console import notice, say, shortened, show_json, show_table, working
from topicset.cli.inputs import show_found, show_skipped
from topicset.cli.request import ModelRequest
from topicset.core.run import Run
from topicset.core.wording import counted
from topicset.distributed.parts.counting import dated_tables, located_exports
from topicset.distributed.parts.workers import workers_at
from topicset.errors import InputError
from topicset.files.options import Layout, Options
from topicset.files.outputs import COUNTS, REPORT, Outputs
from topicset.files.topic_list import TopicList
from topicset.files.writing import write_file
from topicset.reports.trends import write_trends
from topicset.timeline.grid import Grid
from topicset.timeline.result import Trends
from topicset.timeline.tracking import check_request, track
from topicset.timeline.wording import name_of, period_name, stories, summary

_STORIES_SHOWN = 12
_TOPICS_SHOWN = 15
_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 24
_COLOURS = {"new": "magenta", "rising": "yellow", "falling": "cyan"}


class TrendsRequest(NamedTuple):
    """What to count, and how."""

    files: Sequence[str]
    options: Options
    every: str
    alpha: float
    new_groups: bool
    seed: int


def run_trends(
    model: ModelRequest,
    request: TrendsRequest,
    output: Path | None,
    report: Path | None,
    *,
    as_json: bool,
    cluster: str | None,
) -> None:
    """Count the topics of dated tables, show what changed, and write the table and the report that were asked for."""
    outputs = Outputs({COUNTS: output, REPORT: report}, [model.model, *request.files])
    outputs.check_replaceable()
    with working() as progress, ExitStack() as stack:
        tables = [stack.enter_context(located_exports(name, request.options)) for name in request.files]
        for table in tables:
            if cluster is not None and not (table.is_folder or Path(table.name).is_file()):
                raise InputError(f"{table.name}: --cluster counts tables, or folders of Parquet, JSONL or CSV parts.")
            if output is not None and table.is_folder and output.resolve().is_relative_to(Path(table.name).resolve()):
                raise InputError(f"{output} would become a part of the input {table.name}. Write it elsewhere.")
        tagger = model.load()
        check_request(tagger, request.every, request.alpha)
        workers = stack.enter_context(workers_at(cluster, model.jobs))
        layout = Layout.from_stored(tagger.layout_)
        known_topics = TopicList.of_model(tagger.topics_, tagger.names_).ids_and_names
        dated = dated_tables(tables, request.options, layout, known_topics, workers, progress)
        show_found(dated.first)
        show_skipped(dated.notices)
        run = Run.of(request.seed, model.jobs, progress)
        result = track(tagger, dated.rows, request.every, request.alpha, run, new_groups=request.new_groups)
    for note in result.notes:
        notice(note)
    if as_json:
        show_json(_as_json_object(result))
    else:
        _show(result)
    if output is not None:
        write_file(output, [result.counts], dated.first.found)
    if report is not None:
        write_trends(report, result, model.model.name, request.files, request.alpha)
    for written in filter(None, (output, report)):
        notice(f"Wrote {written}.", "green")


def _as_json_object(result: Trends) -> dict[str, Any]:
    return {
        "every": result.every,
        "changes": [vars(change) | {"members": change.members.tolist()} for change in result.changes],
        "periods": result.periods.to_pylist(),
        "counts": result.counts.to_pylist(),
        "undated": result.undated,
        "names": result.names,
        "notes": result.notes,
    }


def _show(result: Trends) -> None:
    say(summary(result), "bold")
    say()
    told = stories(result)
    for story in told[:_STORIES_SHOWN]:
        subject = f"New group: {story.name}" if story.kind == "new" else story.name
        say(f"{subject} {story.sentence}", _COLOURS[story.kind])
        if story.kind == "new" and story.changes[0].examples:
            say(f"  {shortened(story.changes[0].examples[0], 110)}", "dim")
    if len(told) > _STORIES_SHOWN:
        say(f"Also changed: {counted(len(told) - _STORIES_SHOWN, 'more topic')}. --report and --json have them all.")
    if not told:
        say("No topic changed beyond chance.")
    say()
    _show_commonest(result)


def _show_commonest(result: Trends) -> None:
    grid = Grid.of(result)
    totals = grid.counts.sum(axis=0)
    commonest = [topic for topic in (-totals).argsort(kind="stable").tolist() if totals[topic] >= 0.5]
    shown = grid.merged(_MOST_BARS)
    rows = []
    for topic in commonest[:_TOPICS_SHOWN]:
        shares = shown.counts[:, topic] / shown.documents
        heights = (shares / shares[shown.are_sizeable].max(initial=1e-9) * (len(_BARS) - 1)).clip(0, len(_BARS) - 1)
        latest = grid.count_text(-1, topic)
        bars = "".join(_BARS[round(height)] for height in heights.tolist())
        rows.append((shortened(name_of(grid.topics[topic], result), 40), round(totals[topic]), bars, latest))
    last = period_name(grid.periods[-1], short=True) + ("" if grid.is_complete[-1] else ", in part")
    show_table(("Topic", "Total", "Share over time", last), rows)
    if len(commonest) > _TOPICS_SHOWN:
        say(f"These are the {_TOPICS_SHOWN} commonest of {len(commonest):,} topics. -o writes all the counts.", "dim")
