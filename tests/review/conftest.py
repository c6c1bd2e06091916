from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from topicset.files.options import Options
from topicset.review import session
from topicset.review.documents import read_documents
from topicset.review.groups import ReviewGroup
from topicset.review.store import Store


@pytest.fixture
def untrained_review(monkeypatch, tmp_path, tagger):
    """Opens a review of any two files at once: nothing is trained, and the whole new file is one group."""

    def one_group(documents, *options):
        members = {document.key: n for n, document in enumerate(documents.all) if document.is_new}
        return [ReviewGroup("group", 1, SimpleNamespace(keywords=[]), members, is_lead=False)]

    monkeypatch.setattr(session, "Holdout", lambda *arguments: None)
    monkeypatch.setattr(session, "train_round", lambda *arguments: SimpleNamespace(tagger=tagger))
    monkeypatch.setattr(session, "find_review_groups", one_group)
    with ExitStack() as stack:

        def open_review(new, reference, decisions="decisions.sqlite", **options):
            stack.close()
            store = stack.enter_context(closing(Store(tmp_path / decisions)))
            store._database.execute("PRAGMA synchronous = OFF")
            return session.Review(read_documents(str(new), str(reference), Options(**options)), store, None)

        yield open_review
