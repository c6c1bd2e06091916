"""topicset propose"""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import pyarrow as pa

from topicset.cli.console import notice, say, shortened, show_table, working
from topicset.cli.inputs import show_table_read
from topicset.core.wording import counted
from topicset.discovery.proposals.propose import EXAMPLES, ProposedTopic, propose
from topicset.distributed.parts.reading import read_parts, shards_of
from topicset.distributed.parts.workers import THIS_PROCESS
from topicset.errors import InputError, naming
from topicset.files.atomic import replacing
from topicset.files.options import Options
from topicset.files.outputs import PROPOSAL, PROPOSAL_COLUMNS, Outputs
from topicset.files.parts import located_table
from topicset.files.writing import write_file

_EXAMPLE_LENGTH = 300  # characters in a cell
_KEYWORDS_SHOWN = 5


def run_propose(
    file: str,
    options: Options,
    output: Path | None,
    *,
    embeddings: str | None,
    n_topics: int | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Propose topics for a file's texts, show them, and write them as a topic list."""
    outputs = Outputs({PROPOSAL: output}, [file])
    with working() as progress, located_table(file, options) as files:
        table = read_parts(shards_of(files, THIS_PROCESS), options, None, with_topics=False, progress=progress)
        show_table_read(table)
        outputs.check_replaceable()
        with naming(files.name):
            if not table.first.layout.text:
                raise InputError(
                    "topics are proposed from texts, and no column of text was found. Name it with --text."
                )
            texts = [text for part in table.parts.values() for text in part.texts]
        topics = propose(texts, embeddings, n_topics, jobs, seed, progress=progress)
    _show(topics, len(texts))
    if output is None:
        notice("To write these as a topic list, add -o topics.csv.", "dim")
        return
    _write(topics, output, table.first.found)
    notice(f"Wrote {output}. Edit it as you like, and give it to train or review with --topic-list.", "green")


def _show(topics: Sequence[ProposedTopic], n_texts: int) -> None:
    rows = [(topic.name, len(topic.members), ", ".join(topic.keywords[:_KEYWORDS_SHOWN])) for topic in topics]
    show_table(["Topic", "Texts", "Keywords"], rows)
    n_members = sum(len(topic.members) for topic in topics)
    say(f"{counted(len(topics), 'topic')} in {counted(n_members, 'text')}.")
    if n_members < n_texts:
        notice(f"In no topic: {counted(n_texts - n_members, 'text')}, blank or sharing no word with the others.")


def _write(topics: Sequence[ProposedTopic], output: Path, found: dict[str, str]) -> None:
    """Write the topic list. A different one that is there may have been edited, so it is kept under another name."""
    rows = []
    for topic in topics:
        examples = [shortened(example, _EXAMPLE_LENGTH) for example in topic.examples]
        blanks = [""] * (EXAMPLES - len(examples))
        rows.append([topic.name, ", ".join(topic.keywords), len(topic.members), *examples, *blanks])
    backup = _back_up(output) if output.is_file() and output.stat().st_size else None
    write_file(output, [pa.table(list(zip(*rows, strict=True)), PROPOSAL_COLUMNS)], found)
    if backup is None:
        return
    if backup.read_bytes() == output.read_bytes():
        backup.unlink()
    else:
        notice(f"The list that was in {output} is now {backup}.")


def _back_up(path: Path) -> Path:
    """Copy a file to a free name beside it, and return that once the copy is on the disk."""
    names = (path.with_name(f"earlier-{number}-{path.name}") for number in count(1))
    backup = next(name for name in names if not name.exists())
    with replacing(backup) as stream:
        stream.write(path.read_bytes())
    return backup
