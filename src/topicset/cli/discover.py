"""topicset discover"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from topicset.cli.console import notice, results, say, shortened, working
from topicset.cli.inputs import show_found
from topicset.cli.output import send
from topicset.discovery import Group, discover
from topicset.errors import InputError
from topicset.files.dataset import Dataset, read_whole
from topicset.files.names import GROUP
from topicset.files.options import Options
from topicset.files.writing import check_output, output_format, with_columns
from topicset.reports.groups import write_groups
from topicset.table import data_of
from topicset.wording import counted


def run_discover(
    file: str,
    reference: str | None,
    output: Path | None,
    options: Options,
    *,
    as_json: bool,
    report: Path | None = None,
    **how: Any,
) -> None:
    if output is not None:
        output_format(output)
    for written in filter(None, (output, report)):
        check_output(written, [Path(name) for name in (file, reference) if name])
    if output is not None and report is not None and output.resolve() == report.resolve():
        raise InputError(f"{report} is both the output and the report. Choose another name for one.")
    with working() as progress:
        known = None if reference is None else read_whole(reference, options, progress=progress)
        own_options = options if known is None else replace(options, topics=())  # --topics is then the reference's
        dataset = read_whole(file, own_options, None if known is None else known.layout, None, progress)
        for shown in [dataset] if known is None else [known, dataset]:
            show_found(shown)
        groups = discover(
            data_of(dataset), *(() if known is None else (data_of(known), known.topics)), progress=progress, **how
        )
    if as_json:
        results.out(json.dumps({"rows": len(dataset), "groups": list(map(_as_json, groups))}, indent=2))
    else:
        _show_groups(groups, dataset, has_reference=known is not None)
    if output is not None:
        numbers = np.zeros(len(dataset), np.int64)
        for number, group in enumerate(groups, 1):
            numbers[group.members] = number
        send([with_columns(dataset.table, {GROUP: pa.array(numbers, mask=numbers == 0)})], output, dataset.found)
        notice(f"Wrote {output}.", "green")
    if report is not None:
        write_groups(report, groups, dataset, known, how["alpha"])
        notice(f"Wrote {report}.", "green")


def _show_groups(groups: list[Group], dataset: Dataset, *, has_reference: bool) -> None:
    if not groups:
        subject = "Nothing new" if has_reference else "No group"
        say(f"{subject} stands out from chance in {counted(len(dataset), 'row')}.")
    for number, group in enumerate(groups, 1):
        if number > 1:
            say()
        chance = "p < 1e-12" if group.p_value < 1e-12 else f"p = {group.p_value:.2g}"
        say(f"Group {number}: {counted(len(group), 'row')} of {len(dataset):,} ({chance})", "bold")
        if group.keywords:
            say(f"  Keywords: {group.description}")
        for line in [*(shortened(text, 160) for text in group.examples), *map(str, group.differences)]:
            say(f"  - {line}")


def _as_json(group: Group) -> dict[str, Any]:
    differences = [difference._asdict() for difference in group.differences]
    return vars(group) | {"members": group.members.tolist(), "differences": differences}
