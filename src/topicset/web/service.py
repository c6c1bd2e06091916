"""Answer tagging requests, each in the cheapest way that keeps the server responsive."""

import asyncio
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from typing import Any, NamedTuple

from pydantic_core import to_json

from topicset.core.threads import thread_count
from topicset.core.topic_sets import collector_paused
from topicset.errors import InputError
from topicset.tagging.explanation import Explained
from topicset.tagging.familiarity.drift import count_unfamiliar
from topicset.tagging.tagger import Tagger
from topicset.web.monitoring import Metrics
from topicset.web.rows import documents_of
from topicset.web.schemas import RANKED_TOPICS, TagRequest

Results = list[dict[str, Any]]  # in the shape of `schemas.Result`, whose models take longer to build than to tag

# Handing work to a thread costs more than tagging this much, so it is done on the event loop.
_FEW_TEXTS = 32
_FEW_CHARACTERS = 32_000
_FEW_RANKED_TOPICS = 200


class _Decoding(NamedTuple):
    """How to choose sets. Requests that agree on it can be tagged together."""

    goal: str | None
    min_precision: float | None
    top: int | None


class Service:
    """Tags the texts of requests: small ones together on the event loop, and large ones on threads.

    Args:
        current: gives the tagger, which is another once the model is replaced.
        min_precision: for requests that name none.
    """

    def __init__(self, current: Callable[[], Tagger], metrics: Metrics, min_precision: float | None = None) -> None:
        self.current = current
        self.metrics = metrics
        self.min_precision = min_precision
        self._workers = ThreadPoolExecutor(thread_count(current().n_jobs), "tagging")
        self._waiting: dict[_Decoding, list[tuple[list[str], asyncio.Future[Results]]]] = {}

    async def answer(self, request: TagRequest) -> bytes:
        """Tag the texts or rows of a request, and give the response as JSON."""
        texts = request.texts
        loop = asyncio.get_running_loop()
        decoding = _Decoding(request.goal, request.min_precision or self.min_precision, request.top)
        n_ranked = (len(texts) + len(request.rows)) * min(request.top or 0, len(self.current().topics_))
        if n_ranked > RANKED_TOPICS:
            raise InputError(
                f"top asks for {n_ranked:,} topics in all; the limit is {RANKED_TOPICS:,}. Send fewer texts."
            )
        work = self._explain if request.explain else self._tag
        if request.rows:
            tagger = self.current()
            rows = request.rows
            return await loop.run_in_executor(
                self._workers, lambda: _as_json(work(tagger, documents_of(rows, tagger), decoding))
            )
        is_short = len(texts) <= _FEW_TEXTS and sum(map(len, texts)) <= _FEW_CHARACTERS
        is_small = is_short and n_ranked <= _FEW_RANKED_TOPICS
        if request.explain or not is_small or self.current().embeddings is not None:
            return await loop.run_in_executor(self._workers, lambda: _as_json(work(self.current(), texts, decoding)))
        if decoding not in self._waiting:
            self._waiting[decoding] = []
            loop.call_soon(self._tag_waiting, decoding)
        future: asyncio.Future[Results] = loop.create_future()
        self._waiting[decoding].append((texts, future))
        return _as_json(await future)

    def _tag_waiting(self, decoding: _Decoding) -> None:
        """Small requests that arrived in one turn of the event loop share a call. None waits for others to come."""
        waiting = [(texts, future) for texts, future in self._waiting.pop(decoding) if not future.cancelled()]
        try:
            all_texts = [text for texts, _ in waiting for text in texts]
            results = iter(self._tag(self.current(), all_texts, decoding))
        except Exception as error:
            for _, future in waiting:
                future.set_exception(error)
        else:
            for texts, future in waiting:
                future.set_result(list(islice(results, len(texts))))

    def _tag(self, tagger: Tagger, texts: Any, decoding: _Decoding) -> Results:
        tags = tagger.tag(texts, *decoding)
        self._count(texts, tags.needs_review, tags.familiarity)
        scored_sets = map(zip, tags.topics, tags.probabilities)
        results = [
            {
                "topics": [{"topic": topic, "probability": probability} for topic, probability in scored_set],
                "needs_review": needs_review,
                "familiarity": familiarity,
            }
            for scored_set, needs_review, familiarity in zip(
                scored_sets, tags.needs_review, tags.familiarity, strict=True
            )
        ]
        return _with_names(results, tagger.names_)

    def _explain(self, tagger: Tagger, texts: Any, decoding: _Decoding) -> Results:
        batches = tagger.label_explained(texts, *decoding)
        results = [result for batch in batches for result in _explained(batch, tagger.topics_)]
        needs_review = [result["needs_review"] for result in results]
        self._count(texts, needs_review, [result["familiarity"] for result in results])
        return _with_names(results, tagger.names_)

    def _count(self, texts: Any, needs_review: list[bool], familiarity: list[float | None]) -> None:
        self.metrics.documents.inc(len(needs_review))
        self.metrics.unsure.inc(sum(needs_review))
        self.metrics.unfamiliar.inc(count_unfamiliar(texts, familiarity))


@collector_paused()
def _explained(batch: Explained, names: list[str]) -> Results:
    sets, probabilities = batch.labels
    span_starts, *columns = (column.tolist() for column in batch.spans)
    spans = [
        {"start": start, "end": end, "weight": weight, "text": text}
        for start, end, weight, text in zip(*columns, batch.quotes(), strict=True)
    ]
    scored_topics = zip(sets.topics.tolist(), probabilities.tolist(), pairwise(span_starts), strict=True)
    tags = [
        {"topic": names[topic], "probability": probability, "spans": spans[first:last]}
        for topic, probability, (first, last) in scored_topics
    ]
    flags = batch.needs_review.tolist()
    familiarities = [None if math.isnan(value) else value for value in batch.familiarity.tolist()]
    return [
        {"topics": tags_of_text, "needs_review": needs_review, "familiarity": familiarity}
        for tags_of_text, needs_review, familiarity in zip(sets.split(tags), flags, familiarities, strict=True)
    ]


def _with_names(results: Results, names: dict[Any, str]) -> Results:
    for result in results if names else ():
        for tag in result["topics"]:
            if tag["topic"] in names:
                tag["name"] = names[tag["topic"]]
    return results


def _as_json(results: Results) -> bytes:
    return to_json({"results": results})
