"""What a search sees of a table."""

from typing import NamedTuple

import numpy as np

from topicset.core.rows import Doubles
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.clusters import Refiner
from topicset.discovery.tables.families.binning import Binning
from topicset.discovery.tables.families.numbers import Ranges
from topicset.discovery.tables.populations import Background
from topicset.discovery.tables.settings import SEARCHED


class Survey(NamedTuple):
    """What a search sees of a table. With a reference, the two are one table, with the batch's rows first."""

    n_rows: int
    n_batch: int
    sample: TypedRows  # in random order
    nominees: TypedRows  # likewise
    binnings: list[Binning]
    background: Background | None  # None if there are no numbers
    random: np.random.Generator

    def refiner(self, background: Background) -> tuple[TypedRows, Doubles, Refiner]:
        """The rows that clusters are sought in, with the sample's first; their weights; and their refiner."""
        first = self.sample.take(slice(SEARCHED))
        cells = TypedRows.joined([first, self.nominees.take(~np.isin(self.nominees.positions, first.positions))])
        is_nominee = np.isin(cells.positions, self.nominees.positions)
        weights = np.where(is_nominee, 1, (self.n_rows - is_nominee.sum()) / (~is_nominee).sum())
        others = [binning for binning in self.binnings if not isinstance(binning, Ranges)]
        return cells, weights, Refiner(cells, weights, background.log_density(cells.points), others)
