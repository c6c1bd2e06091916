"""topicset discover"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from topicset.cli.console import notice, show_json, working
from topicset.cli.findings import as_json_object, show_findings
from topicset.cli.inputs import announced, show_table_read
from topicset.core.run import Run
from topicset.discovery.findings import Findings
from topicset.discovery.groups import Groups
from topicset.distributed.parts.discovery import discover_in_parts, read_searched, train_on_groups, write_with_groups
from topicset.distributed.parts.reading import read_tables, shards_of
from topicset.distributed.parts.workers import workers_at
from topicset.errors import InputError
from topicset.files.names import GROUP, LEAD
from topicset.files.options import Options
from topicset.files.outputs import MODEL, REPORT, TABLE, Outputs
from topicset.files.parts import located_table
from topicset.reports.groups import write_groups
from topicset.tagging.tagger import Tagger


class SearchRequest(NamedTuple):
    """What to search, what is known already, and how to search."""

    file: str
    references: Sequence[str]
    options: Options
    alpha: float = 0.01
    embeddings: str | None = None
    seed: int = 0
    jobs: int | None = None


def run_discover(
    search: SearchRequest,
    output: Path | None = None,
    report: Path | None = None,
    model: Path | None = None,
    *,
    as_json: bool,
    with_leads: bool = False,
    cluster: str | None = None,
) -> None:
    """Find groups, show them, and write the table, the report and the model that were asked for."""
    options = replace(search.options, is_search=True)
    if with_leads and output is None:
        raise InputError("--leads adds a column to the output. Name that with -o.")
    with working() as progress, located_table(search.file, options) as files:
        if cluster is not None and not files.is_folder:
            raise InputError(f"{search.file}: --cluster searches a folder of Parquet, JSONL or CSV parts.")
        parts_from = Path(search.file) if files.is_folder else None
        outputs = Outputs({TABLE: output, REPORT: report, MODEL: model}, [search.file, *search.references], parts_from)
        run = Run.of(search.seed, search.jobs, progress)
        with workers_at(cluster, search.jobs) as workers:
            references = list(announced(read_tables(search.references, options, workers, progress)))
            table = read_searched(shards_of(files, workers), options, references, run)
            show_table_read(table)
            outputs.check_replaceable()
            groups = discover_in_parts(table, references, search.alpha, search.embeddings, run)
            for name, reason in groups.columns_left_out.items():
                notice(f"Left out of the search: {name!r} ({reason}).")
            found = Findings.of(groups, table.parts, table.data())
            if output is not None:
                leads = {LEAD: groups.leads} if with_leads else {}
                write_with_groups(files, table, {**leads, GROUP: groups}, output, workers, progress)
            tagger = Tagger(embeddings=search.embeddings, n_jobs=search.jobs, random_state=search.seed)
            if model is not None and groups:
                train_on_groups(tagger, groups, table, references, progress)
    if as_json:
        show_json(as_json_object(found))
    else:
        show_findings(found, has_reference=bool(search.references))
    if report is not None:
        write_groups(report, found, search.file, search.references, search.alpha)
    for written in filter(None, (output, report)):
        notice(f"Wrote {written}.", "green")
    if model is not None:
        _save(tagger, groups, model)


def _save(tagger: Tagger, groups: Groups, model: Path) -> None:
    if not groups:
        advice = " To save leads as groups, raise --alpha to their p-value." if groups.leads else ""
        raise InputError(f"No group was proved, so {model} was not written.{advice}")
    tagger.save(model)
    assert tagger.quality_ is not None
    scores = ", ".join(f"{topic} {quality.f1:.2f}" for topic, quality in tagger.quality_.per_topic.items())
    notice(f"Wrote {model}. F1 on members that were held out: {scores}.", "green")
