"""Answer tagging requests, each in the cheapest way that keeps the server responsive."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from typing import Any, NamedTuple

from pydantic_core import to_json

from topicset.core.threads import thread_count
from topicset.core.topic_sets import collector_paused
from topicset.tagging.explanation import Explained
from topicset.tagging.tagger import Tagger
from topicset.web.monitoring import Metrics
from topicset.web.schemas import TagRequest

Results = list[dict[str, Any]]  # in the shape of `schemas.Result`, whose models take longer to build than to tag

# Handing work to a thread costs more than tagging this much, so it is done on the event loop.
_FEW_TEXTS = 32
_FEW_CHARACTERS = 32_000


class _Choice(NamedTuple):
    """How to choose sets. Requests that agree on it can be tagged together."""

    goal: str | None
    min_precision: float | None


class Service:
    def __init__(self, current: Callable[[], Tagger], metrics: Metrics, min_precision: float | None = None) -> None:
        """`current` gives another tagger once the model is replaced. `min_precision` is for requests that name none."""
        self.current = current
        self.metrics = metrics
        self.min_precision = min_precision
        self._workers = ThreadPoolExecutor(thread_count(current().n_jobs), "tagging")
        self._waiting: dict[_Choice, list[tuple[list[str], asyncio.Future[Results]]]] = {}

    async def answer(self, request: TagRequest) -> bytes:
        """The response as JSON."""
        texts = request.texts
        loop = asyncio.get_running_loop()
        choice = _Choice(request.goal, request.min_precision or self.min_precision)
        is_small = len(texts) <= _FEW_TEXTS and sum(map(len, texts)) <= _FEW_CHARACTERS
        if request.explain or not is_small or self.current().embeddings is not None:
            work = self._explain if request.explain else self._tag
            return await loop.run_in_executor(self._workers, lambda: _as_json(work(self.current(), texts, choice)))
        if choice not in self._waiting:
            self._waiting[choice] = []
            loop.call_soon(self._tag_waiting, choice)
        answered: asyncio.Future[Results] = loop.create_future()
        self._waiting[choice].append((texts, answered))
        return _as_json(await answered)

    def _tag_waiting(self, choice: _Choice) -> None:
        """Small requests that arrived in one turn of the event loop share a call. None waits for others to come."""
        waiting = [(texts, answered) for texts, answered in self._waiting.pop(choice) if not answered.cancelled()]
        try:
            results = iter(self._tag(self.current(), [text for texts, _ in waiting for text in texts], choice))
        except Exception as error:
            for _, answered in waiting:
                answered.set_exception(error)
        else:
            for texts, answered in waiting:
                answered.set_result(list(islice(results, len(texts))))

    def _tag(self, tagger: Tagger, texts: list[str], choice: _Choice) -> Results:
        tags = tagger.tag(texts, *choice)
        self._count(tags.needs_review)
        return [
            {"topics": [{"topic": topic, "probability": chance} for topic, chance in pairs], "needs_review": unsure}
            for pairs, unsure in zip(map(zip, tags.topics, tags.probabilities), tags.needs_review, strict=True)
        ]

    def _explain(self, tagger: Tagger, texts: list[str], choice: _Choice) -> Results:
        results = [own for part in tagger.label_explained(texts, *choice) for own in _explained(part, tagger.topics_)]
        self._count([result["needs_review"] for result in results])
        return results

    def _count(self, needs_review: list[bool]) -> None:
        self.metrics.documents.inc(len(needs_review))
        self.metrics.unsure.inc(sum(needs_review))


@collector_paused()
def _explained(part: Explained, names: list[str]) -> Results:
    sets, chances = part.labels
    firsts, *columns = (column.tolist() for column in part.spans)
    spans = [
        {"start": start, "end": end, "weight": weight, "text": text}
        for start, end, weight, text in zip(*columns, part.quotes(), strict=True)
    ]
    tags = [
        {"topic": names[topic], "probability": chance, "spans": spans[first:last]}
        for topic, chance, (first, last) in zip(sets.topics.tolist(), chances.tolist(), pairwise(firsts), strict=True)
    ]
    flags = part.needs_review.tolist()
    return [{"topics": own, "needs_review": unsure} for own, unsure in zip(sets.split(tags), flags, strict=True)]


def _as_json(results: Results) -> bytes:
    return to_json({"results": results})
