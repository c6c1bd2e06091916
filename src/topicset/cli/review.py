"""topicset review"""

from pathlib import Path
from typing import NamedTuple

from topicset.cli.console import notice, working
from topicset.cli.inputs import check_against_list, show_found, show_skipped
from topicset.core.wording import counted
from topicset.discovery.discover import check_alpha
from topicset.errors import InputError, missing_extra
from topicset.files.options import Options
from topicset.files.outputs import DECISIONS, Outputs
from topicset.files.topic_list import TopicList, read_topic_list
from topicset.tagging.tagger import Tagger, check_options

with missing_extra("web"):
    from topicset.review.documents import ReviewDocuments, read_documents
    from topicset.review.session import Review
    from topicset.review.store import exclusive_store
    from topicset.review.teacher import RememberingEncoder
    from topicset.web.review_site import review_app
    from topicset.web.server import listening


class ReviewInputs(NamedTuple):
    """The files of a review, and how to read them."""

    file: str
    reference: str | None
    topic_list: Path | None
    options: Options


def run_review(
    untrained: Tagger, inputs: ReviewInputs, *, decisions: Path | None, alpha: float, address: tuple[str, int]
) -> None:
    """Read the files and the decisions so far, and serve the review site until the process is stopped."""
    check_options(untrained)
    check_alpha(alpha)
    if decisions is None and inputs.file == "-":
        raise InputError(
            "Decisions are kept beside the file, and standard input has no place. Name one with --decisions."
        )
    decisions = decisions or Path(f"{Path(inputs.file).resolve()}.review.sqlite")
    names = [name for name in (inputs.file, inputs.reference, inputs.topic_list) if name is not None]
    Outputs({DECISIONS: decisions}, names).check_replaceable()
    with listening(*address) as listener:
        documents, listed = _read(inputs)
        if isinstance(untrained.teacher, str):
            untrained.teacher = RememberingEncoder(untrained.teacher)
        with exclusive_store(decisions) as store:
            with working() as progress:
                review = Review(documents, store, untrained, alpha, progress, listed)
            app = review_app(review, listener.token)
            notice(f"Decisions are kept in {decisions} ({len(review.ledger.entries):,} so far).", "dim")
            if documents.reference is None:
                subject = counted(len(review.ledger.topic_counts), "topic")
            else:
                subject = counted(len(review.open_groups()), "new group")
            notice(f"Review {subject} at {listener.url} - stop with Ctrl+C.", "green")
            listener.run(app)


def _read(inputs: ReviewInputs) -> tuple[ReviewDocuments, TopicList | None]:
    listed = None if inputs.topic_list is None else read_topic_list(inputs.topic_list)
    known = listed.ids_and_names if listed else []
    with working() as progress:
        documents = read_documents(inputs.file, inputs.reference, inputs.options, progress, known)
    for source in filter(None, [documents.reference, documents.new]):
        show_found(source.dataset)
        show_skipped([f"{source.dataset.name}: {sentence}" for sentence in source.dataset.notices])
    if listed is not None:
        tags = {topic for document in documents.all for topic in document.topics or ()}
        check_against_list(tags, listed, is_named=bool(inputs.options.topics))
    return documents, listed
