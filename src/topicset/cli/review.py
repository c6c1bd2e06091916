"""topicset review"""

from pathlib import Path

from topicset.cli.console import notice, working
from topicset.cli.inputs import show_found, show_skipped
from topicset.core.wording import counted
from topicset.errors import InputError, missing_extra
from topicset.files.options import Options
from topicset.files.outputs import DECISIONS, Outputs
from topicset.tagging.tagger import Tagger

with missing_extra("web"):
    from topicset.review.documents import read_documents
    from topicset.review.session import Review
    from topicset.review.store import exclusive_store
    from topicset.web.review_site import review_app
    from topicset.web.server import listening


def run_review(
    untrained: Tagger,
    file: str,
    reference: str,
    options: Options,
    *,
    decisions: Path | None,
    alpha: float,
    address: tuple[str, int],
) -> None:
    """Read the files and the decisions so far, and serve the review site until the process is stopped."""
    if decisions is None and file == "-":
        raise InputError(
            "Decisions are kept beside the file, and standard input has no place. Name one with --decisions."
        )
    decisions = decisions or Path(f"{Path(file).resolve()}.review.sqlite")
    Outputs({DECISIONS: decisions}, [file, reference]).check_replaceable()
    with listening(*address) as listener:
        with working() as progress:
            documents = read_documents(file, reference, options, progress)
        for source in documents.reference, documents.new:
            show_found(source.dataset)
            show_skipped([f"{source.dataset.name}: {sentence}" for sentence in source.dataset.notices])
        with exclusive_store(decisions) as store:
            with working() as progress:
                review = Review(documents, store, untrained, alpha, progress)
            app = review_app(review, listener.token)
            notice(f"Decisions are kept in {decisions} ({len(review.ledger.entries):,} so far).", "dim")
            groups = counted(len(review.open_groups()), "new group")
            notice(f"Review {groups} at {listener.url} - stop with Ctrl+C.", "green")
            listener.run(app)
