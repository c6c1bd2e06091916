"""topicset compile

Numba compiles a kernel for the types that it is called with, so the way to compile them all is to do each kind of work
once, on the demo's corpus. A test fails if a kernel is left out.
"""

from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import topicset
from topicset.cli.console import notice, working
from topicset.core.compiling import can_keep_kernels, processor_name
from topicset.core.rows import Rows, rows_from_matrix
from topicset.core.shards import Shards
from topicset.core.topic_sets import TopicSets
from topicset.errors import InputError
from topicset.estimators import MinorityDetector
from topicset.files.dataset import Dataset
from topicset.tagging.linear.sparsity import topic_totals
from topicset.tagging.methods.catalogue import METHODS
from topicset.tagging.tagger import Tagger

_DEMO = Path(str(resources.files("topicset"))) / "demo"
_FOOTER = "\n\nThis message and any attachments are confidential, and are meant only for the named recipient."


def run_compile() -> None:
    """Compile every kernel that is not in the cache yet."""
    if not can_keep_kernels():
        raise InputError("There is nowhere to keep compiled kernels. Set NUMBA_CACHE_DIR to a writable folder.")
    steps = [
        _tag_texts,
        _train_in_shards,
        _learn_from_untagged_texts,
        _search_texts,
        _use_a_table,
        _search_as_the_paper_does,
    ]
    with working() as progress:
        for done, step in enumerate(steps):
            progress("Compiling", done / len(steps))
            step()
    notice(f"Every kernel is compiled, for the processor {processor_name()}.", "green")


def _tag_texts() -> None:
    tagged = _read("tagged.csv")
    emails = [text + _FOOTER for text in tagged.texts]
    for method in METHODS:
        _tag_in_every_way(Tagger(method).fit(emails, tagged.topics), emails)


def _train_in_shards() -> None:
    """A corpus that is large enough for shards needs one kernel more."""
    rows = Shards[Rows]([rows_from_matrix(np.ones((1, 1)))] * 2)
    topic_totals(rows, Shards([TopicSets.one_each(np.arange(1))]), Shards([np.ones(1)]), (1, 1))


def _learn_from_untagged_texts() -> None:
    Tagger().fit(_read("tagged.csv").texts, topic_list=_DEMO / "topics.csv")


def _search_texts() -> None:
    tagged = _read("tagged.csv")
    inbox = _read("inbox.csv").texts
    topicset.discover(inbox, tagged.texts, tagged.topics)
    topicset.discover(inbox)
    topicset.propose(inbox)


def _use_a_table() -> None:
    tagged = _read("tagged.csv")
    table = pa.table({"length": list(map(len, tagged.texts)), "initial": [text[0] for text in tagged.texts]})
    _tag_in_every_way(Tagger().fit(table, tagged.topics), table)
    topicset.discover(table)


def _search_as_the_paper_does() -> None:
    counts = np.random.default_rng(0).poisson(3, (100, 4))
    MinorityDetector("gaussian", search="remove").fit(counts)
    MinorityDetector("multinomial", search="remove").fit(counts)


def _tag_in_every_way(tagger: Tagger, documents: Any) -> None:
    for batch in documents[:1], documents:
        tagger.predict(batch)
        tagger.tag(batch)
        tagger.tag(batch, top=2)
        tagger.was_trained_on(batch)
        list(tagger.label_explained(batch))


def _read(name: str) -> Dataset:
    return topicset.read(_DEMO / name)
