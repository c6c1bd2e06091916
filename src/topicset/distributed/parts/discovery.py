"""Discover groups in the rows of all parts."""

from topicset.core.run import Run
from topicset.discovery.discover import Group, discover_shards
from topicset.distributed.parts.reading import PartedTable


def discover_in_parts(
    data: PartedTable, known: PartedTable | None, alpha: float, embeddings: str | None, run: Run
) -> list[Group]:
    sets = known.sets().map(lambda own: own[0]) if known and known.names else None
    return discover_shards(
        data.data(), known.data() if known else None, sets, alpha=alpha, embeddings=embeddings, run=run
    )
