"""topicset discover"""

import json
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from topicset.cli.console import notice, results, say, shortened, working
from topicset.cli.inputs import show_found
from topicset.cli.output import check_table_output, send
from topicset.cli.parts import files_of, spreading
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.core.wording import counted
from topicset.discovery.discover import Group, discover
from topicset.discovery.findings import Findings, with_groups
from topicset.distributed.parts.discovery import discover_in_parts
from topicset.distributed.parts.reading import read_parts, same_columns
from topicset.distributed.parts.writing import Copying, Extend, check_folders, write_parts
from topicset.errors import InputError
from topicset.features.columns.table import data_of
from topicset.files.dataset import read_whole
from topicset.files.options import Options
from topicset.files.parts import parts_of
from topicset.files.writing import check_output
from topicset.reports.groups import write_groups


class Search(NamedTuple):
    file: str
    reference: str | None
    options: Options
    alpha: float = 0.01
    embeddings: str | None = None
    seed: int = 0
    jobs: int | None = None

    @property
    def own_options(self) -> Options:
        """With a reference, --topics names the reference's column."""
        return self.options if self.reference is None else replace(self.options, topics=())


def run_discover(
    search: Search, output: Path | None = None, report: Path | None = None, *, as_json: bool, cluster: str | None = None
) -> None:
    parts = parts_of(search.file, search.options)
    inputs = [*parts, *(Path(name) for name in (search.file, search.reference) if name)]
    if cluster is not None and not parts:
        raise InputError(f"{search.file}: --cluster searches a folder of Parquet, JSONL or CSV parts.")
    if output is not None and parts:
        check_folders(Path(search.file), output, parts)
    elif output is not None:
        check_table_output(output, inputs)
    if report is not None:
        check_output(report, inputs)
    if output is not None and report is not None and output.resolve() == report.resolve():
        raise InputError(f"{report} is both the output and the report. Choose another name for one.")
    with working() as progress:
        run = Run.of(search.seed, search.jobs, progress)
        found = _in_parts(search, output, run, cluster) if parts else _in_file(search, output, run)
    if as_json:
        results.out(json.dumps({"rows": found.n_rows, "groups": list(map(_as_json, found.groups))}, indent=2))
    else:
        _show_groups(found.groups, found.n_rows, has_reference=search.reference is not None)
    if report is not None:
        write_groups(report, found, search.file, search.reference, search.alpha)
    for written in filter(None, (output, report)):
        notice(f"Wrote {written}.", "green")


def _in_file(search: Search, output: Path | None, run: Run) -> Findings:
    known = None if search.reference is None else read_whole(search.reference, search.options, progress=run.progress)
    dataset = read_whole(search.file, search.own_options, None if known is None else known.layout, None, run.progress)
    for shown in [dataset] if known is None else [known, dataset]:
        show_found(shown)
    reference, topics = (None, None) if known is None else (data_of(known), known.topics)
    data = data_of(dataset)
    how = (search.alpha, search.embeddings, search.jobs, search.seed)
    groups = discover(data, reference, topics, *how, progress=run.progress)
    if output is not None:
        send([with_groups(groups, 0, dataset, Counter())], output, dataset.found)
    return Findings.of(groups, Shards([data]), [0, len(dataset)])


def _in_parts(search: Search, output: Path | None, run: Run, cluster: str | None) -> Findings:
    known = None
    reading = partial(read_parts, progress=run.progress)
    with spreading(cluster, search.jobs) as spread:
        if search.reference is not None:
            known = reading(spread(files_of(search.reference, search.options)), search.options, None, with_topics=True)
            show_found(known.first)
        files = spread(files_of(search.file, search.options))
        table = reading(files, search.own_options, None if known is None else known.first.layout, with_topics=False)
        show_found(table.first)
        groups = discover_in_parts(table, known, search.alpha, search.embeddings, run)
        firsts = table.first_rows()
        if output is not None:
            options = same_columns(search.own_options, table.first)
            settings = firsts, [group.members.tolist() for group in groups]
            copying = Copying(Path(search.file).absolute(), output.absolute(), options, table.first.layout, settings)
            extend: Shards[Extend] = files.each([partial(with_groups, groups, first) for first in firsts[:-1]])
            write_parts(files, copying, extend, run.progress)
        return Findings.of(groups, table.data(), firsts)


def _show_groups(groups: list[Group], n_rows: int, *, has_reference: bool) -> None:
    if not groups:
        subject = "Nothing new" if has_reference else "No group"
        say(f"{subject} stands out from chance in {counted(n_rows, 'row')}.")
    for number, group in enumerate(groups, 1):
        if number > 1:
            say()
        chance = "p < 1e-12" if group.p_value < 1e-12 else f"p = {group.p_value:.2g}"
        say(f"Group {number}: {counted(len(group), 'row')} of {n_rows:,} ({chance})", "bold")
        if group.keywords:
            say(f"  Keywords: {group.description}")
        for line in [*(shortened(text, 160) for text in group.examples), *map(str, group.differences)]:
            say(f"  - {line}")


def _as_json(group: Group) -> dict[str, Any]:
    differences = [difference._asdict() for difference in group.differences]
    return vars(group) | {"members": group.members.tolist(), "differences": differences}
