"""Test whether some words keep together, by betting on the words of documents that have not been read.

Start from a keyword. Turn over each document that has it, after betting that its other words are those that the turned
documents have favoured. Then go on with the most favoured word as the keyword.

If words were dealt to documents at random, each document is a fair draw from the words that are still unread. No way of
betting then makes money, whatever an encoder says of the words, and 1 / winnings is a p-value (Ville's inequality).
"""

from typing import NamedTuple

import numpy as np

from topicset.core.compiling import kernel
from topicset.core.rows import Doubles, Flags, Floats, Indices, Rows
from topicset.discovery.texts import settings


class Deck(NamedTuple):
    """The documents, which must be in random order, and what the bets may know of their words."""

    documents: Rows  # the words of each document
    postings: Rows  # the documents of each word
    uses: Doubles  # of each word
    embeddings: Floats  # of each word; no columns for bets on the words alone
    weights: Floats  # of each word's embedding, in the group's mean
    prior: float  # uses' worth of belief in the rate that a word's embedding suggests, or else in its usual rate


@kernel
def winnings(deck: Deck, keyword: int, is_member: Flags) -> float:
    """The highest log wealth at any time when at least half of the turned documents were members."""
    unread = deck.uses.copy()
    seen = np.zeros(len(unread))
    expected = np.zeros(len(unread))  # what `seen` would be by chance
    direction = 2 * deck.embeddings[keyword]  # the sum over the words seen, in which the first counts twice
    n_words = 2 + settings.NEUTRAL_WORDS
    is_turned = np.zeros(len(is_member), np.bool_)
    n_turned = n_members = 0
    wealth = peak = best = 0.0  # in nats
    while peak - settings.KEYWORD_PATIENCE < wealth and best < settings.CERTAINTY and n_turned < settings.MOST_TURNED:
        unread[keyword] = 0
        for document in _row(deck.postings, keyword):
            if is_turned[document] or n_turned == settings.MOST_TURNED or not unread.any():
                continue
            lifts = _lifts(deck, direction / np.float32(n_words), seen, expected, unread)
            words = _row(deck.documents, document)
            expected += unread * ((len(words) - 1) / unread.sum())
            for word in words[words != keyword]:
                wealth += np.log(1 - settings.KEYWORD_BET + settings.KEYWORD_BET * lifts[word])
                seen[word] += 1
                unread[word] -= 1
                direction += deck.weights[word] * deck.embeddings[word]
                n_words += deck.weights[word]
            is_turned[document] = True
            n_turned += 1
            n_members += is_member[document]
            peak = max(peak, wealth)
            if 2 * n_members >= n_turned:
                best = max(best, wealth)
        if not unread.any():
            break
        lifts = _lifts(deck, direction / np.float32(n_words), seen, expected, unread)
        keyword = int(np.argmax(lifts * (unread > 0)))
    return best


@kernel
def _lifts(deck: Deck, mean: Floats, seen: Doubles, expected: Doubles, unread: Doubles) -> Doubles:
    """How many times commoner each word is in the group: the mean of a gamma posterior.

    Over the unread words they average 1, which makes the bet fair.
    """
    suggested = np.ones(len(unread))
    if len(mean):
        suggested *= np.exp(np.float32(settings.SHARPNESS) * (deck.embeddings @ mean))
        suggested *= unread.sum() / (suggested @ unread)
    lifts = (deck.prior + seen) / (deck.prior / suggested + expected)
    return lifts * (unread.sum() / (lifts @ unread))


@kernel
def _row(rows: Rows, row: int) -> Indices:
    return rows.columns[rows.starts[row] : rows.starts[row + 1]]
