"""The way into the table search, and all that it asks of shards.

The search runs on a sample and on the rows that the shards nominate. One more pass finds each candidate's rows in the
whole table, and those confirm it.
"""

from collections.abc import Iterator

import numpy as np

from topicset.core.rows import Integers
from topicset.core.run import Run
from topicset.core.shards import Shards
from topicset.discovery.groups import Group, Groups, Rule
from topicset.discovery.inputs import SearchInput
from topicset.discovery.tables import with_reference, without_reference
from topicset.discovery.tables.candidates import Chosen, Found, LikelyRows, Region, choose, likely_rows
from topicset.discovery.tables.cells import TypedRows
from topicset.discovery.tables.differences import differences, notable
from topicset.discovery.tables.families.binning import Conjunction
from topicset.discovery.tables.families.numbers import Ranges, number_binnings
from topicset.discovery.tables.gaps import count_beyond, tails_of
from topicset.discovery.tables.parts import read_cells
from topicset.discovery.tables.populations import Background
from topicset.discovery.tables.rules import closest_rule
from topicset.discovery.tables.seeds import nominees
from topicset.discovery.tables.settings import MAX_SHARE, MIN_MEMBERS, SAMPLE, SEARCHED
from topicset.discovery.tables.space import Space
from topicset.discovery.tables.survey import Survey


def search_table(batch: SearchInput, known: SearchInput | None, alpha: float, run: Run) -> Groups:
    """The groups and leads in a table, each described. Members are positions among all rows of `batch`."""
    shards, survey = _survey([batch, known] if known else [batch], run.random)
    if batch.n_rows < MIN_MEMBERS / MAX_SHARE or not survey.binnings:
        return Groups(columns_left_out=batch.schema.table.left_out)
    run.progress("Searching", 0.3)
    if known:
        sources = {"new": with_reference.new_regions(survey)}
    else:
        tails = tails_of(survey.sample, [binning for binning in survey.binnings if isinstance(binning, Ranges)])
        sources = without_reference.sources(survey, tails, shards.total(count_beyond, tails))
    run.progress("Searching", 0.7)
    regions = [candidate.region for source in sources.values() for candidate in source]
    rows = _likely_rows(shards, regions, survey.background)
    read = _fetched(shards, [likely.thinned().positions for likely in rows])
    remaining = iter(rows)
    ranked = with_reference.newest_first if known else without_reference.minorities
    queues = {}
    for name, source in sources.items():
        pairs = zip(source, remaining, strict=False)
        queues[name] = ranked(survey, [Found(candidate, likely, likely.members()) for candidate, likely in pairs])
    groups, leads = choose(queues, ["new"] if known else without_reference.TURNS, read, alpha)
    described = list(_described([*groups, *leads], shards, survey, read))
    run.progress("Searching", 1.0)
    return Groups(
        described[: len(groups)],
        described[len(groups) :],
        smallest_provable=with_reference.smallest_provable(survey, alpha) if known else None,
        relative_to=None if known else without_reference.RELATIVE_TO,
        columns_left_out=batch.schema.table.left_out,
    )


def _survey(inputs: list[SearchInput], random: np.random.Generator) -> tuple[Shards[TypedRows], Survey]:
    """The shards, with their points, and what the search sees of them. The sides share the sample equally."""
    shards, binnings = read_cells(inputs)
    n_batch = inputs[0].n_rows
    n_rows = sum(side.n_rows for side in inputs)
    draws = [random.choice(side.n_rows, min(side.n_rows, SAMPLE // len(inputs)), replace=False) for side in inputs]
    drawn = [positions + first for positions, first in zip(draws, (0, n_batch), strict=False)]
    sample = _fetched(shards, drawn)
    varied = [binning for binning in binnings if np.ptp(binning.bins(sample))]
    binnings = [*number_binnings(inputs[0].schema.table.numbers, sample), *varied]
    background = None
    nominated = sample.take(slice(0))
    if n_batch >= MIN_MEMBERS / MAX_SHARE and (space := Space.of(sample.numbers, random)):
        shards = shards.map(_placed, space, _seeds(shards, random))
        sample = _fetched(shards, drawn).take(random.permutation(sample.n_rows))
        background = Background.of(sample.points[:SEARCHED])
        nominated = sample.take(slice(0))
        if n_rows > SEARCHED:
            nominated = TypedRows.joined(shards.gather(_nominated, background, n_rows, _seeds(shards, random)))
            nominated = nominated.take(random.permutation(nominated.n_rows))
    return shards, Survey(n_rows, n_batch, sample, nominated, binnings, background, random)


def _described(chosen: list[Chosen], shards: Shards[TypedRows], survey: Survey, read: TypedRows) -> Iterator[Group]:
    """Each group with its differences and its rule, whose precision and recall are counted on the whole batch."""
    in_batch = survey.sample.positions < survey.n_batch
    batch = survey.sample.take(in_batch)
    rules = list[Conjunction]()
    listed = []
    for region, members, _ in chosen:
        inside = read.at(members)
        outside = batch.take(~np.isin(batch.positions, members))
        compared = outside if in_batch.all() else survey.sample.take(~in_batch)
        ranked = differences(inside, compared.take(slice(SEARCHED)), survey.binnings)
        listed.append(notable(ranked))
        if isinstance(region, Conjunction):
            rules.append(region)
        else:
            weight = (survey.n_batch - len(members)) / max(outside.n_rows, 1) * inside.n_rows / len(members)
            rules.append(closest_rule(inside, outside, weight, survey.binnings, [found.column for found in ranked]))
    matches = _likely_rows(shards, [*rules], None)
    for place, (_, members, p_value) in enumerate(chosen):
        matched = matches[place].positions[matches[place].positions < survey.n_batch]
        hits = int(np.isin(members, matched).sum())
        rule = Rule(str(rules[place]), hits / max(len(matched), 1), hits / len(members))
        description = "; ".join(map(str, listed[place]))
        yield Group(members, 1 / (place + 1), p_value, description, differences=listed[place], rule=rule)


def _likely_rows(shards: Shards[TypedRows], regions: list[Region], background: Background | None) -> list[LikelyRows]:
    by_shard = shards.gather(likely_rows, regions, background)
    return [LikelyRows.joined(parts) for parts in zip(*by_shard, strict=True)]


def _fetched(shards: Shards[TypedRows], positions: list[Integers]) -> TypedRows:
    """The rows at any of these positions, in the table's order."""
    cells = TypedRows.joined(shards.gather(TypedRows.at, np.concatenate([np.empty(0, np.int64), *positions])))
    return cells.take(cells.positions.argsort())


def _seeds(shards: Shards[TypedRows], random: np.random.Generator) -> Shards[int]:
    return Shards(random.integers(2**63, size=len(shards)).tolist())


def _placed(cells: TypedRows, space: Space, seed: int) -> TypedRows:
    smoothed, points = space.smoothed_and_points(cells.numbers, np.random.default_rng(seed))
    return cells._replace(smoothed=smoothed, points=points)


def _nominated(cells: TypedRows, background: Background, n_rows: int, seed: int) -> TypedRows:
    return cells.take(nominees(cells.points, background.log_density(cells.points), n_rows, np.random.default_rng(seed)))
