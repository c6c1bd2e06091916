"""topicset discover"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from topicset.cli.console import notice, say, shortened, show_json, working
from topicset.cli.inputs import announced, show_table_read
from topicset.core.run import Run
from topicset.core.wording import counted
from topicset.discovery.findings import Findings
from topicset.discovery.groups import Group
from topicset.distributed.parts.discovery import discover_in_parts, read_searched, write_with_groups
from topicset.distributed.parts.reading import read_tables, shards_of
from topicset.distributed.parts.workers import workers_at
from topicset.errors import InputError
from topicset.files.options import Options
from topicset.files.outputs import REPORT, TABLE, Outputs
from topicset.files.parts import located_table
from topicset.reports.groups import write_groups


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
    *,
    as_json: bool,
    cluster: str | None = None,
) -> None:
    """Find groups, show them, and write the table and the report that were asked for."""
    options = replace(search.options, is_search=True)
    with working() as progress, located_table(search.file, options) as files:
        if cluster is not None and not files.is_folder:
            raise InputError(f"{search.file}: --cluster searches a folder of Parquet, JSONL or CSV parts.")
        parts_from = Path(search.file) if files.is_folder else None
        outputs = Outputs({TABLE: output, REPORT: report}, [search.file, *search.references], parts_from)
        run = Run.of(search.seed, search.jobs, progress)
        with workers_at(cluster, search.jobs) as workers:
            references = list(announced(read_tables(search.references, options, workers, progress)))
            table = read_searched(shards_of(files, workers), options, references, run)
            show_table_read(table)
            outputs.check_replaceable()
            groups = discover_in_parts(table, references, search.alpha, search.embeddings, run)
            found = Findings.of(groups, table.parts, table.data())
            if output is not None:
                write_with_groups(files, table, groups, output, workers, progress)
    if as_json:
        show_json({"rows": found.n_rows, "groups": list(map(_as_json, found.groups))})
    else:
        _show_groups(found, has_reference=bool(search.references))
    if report is not None:
        write_groups(report, found, search.file, search.references, search.alpha)
    for written in filter(None, (output, report)):
        notice(f"Wrote {written}.", "green")


def _show_groups(found: Findings, *, has_reference: bool) -> None:
    if not found.groups:
        subject = "Nothing new" if has_reference else "No group"
        say(f"{subject} stands out from chance in {counted(found.n_rows, 'row')}.")
    for number, group in enumerate(found.groups, 1):
        if number > 1:
            say()
        p_value = "p < 1e-12" if group.p_value < 1e-12 else f"p = {group.p_value:.2g}"
        say(f"Group {number}: {counted(len(group), 'row')} of {found.n_rows:,} ({p_value})", "bold")
        if group.keywords:
            say(f"  Keywords: {group.description}")
        for text in group.examples:
            say(f"  - {shortened(text, 160)}")
        for difference in group.differences:
            say(f"  - {difference}")


def _as_json(group: Group) -> dict[str, Any]:
    differences = [difference._asdict() for difference in group.differences]
    return vars(group) | {"members": group.members.tolist(), "differences": differences}
