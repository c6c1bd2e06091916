"""Undo a known mixing of the topics' shares, with a prior whose width is estimated from the data.

For each period, `observed = shares @ mixing + noise`. Each share has a prior around its centre, with the variance
width² · centre · share. That has the mode of a gamma prior, which suits shares: they move by factors, and stay
positive. The estimate and the widths are refined in turns.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from topicset.core.rows import Doubles, Integers

_ROUNDS = 4
_SQUARED_WIDTHS = np.append(0, np.geomspace(0.05, 4, 14)) ** 2  # those that a topic may have
_FIRST_WIDTH = 0.5
_LEAST_SHARE = 0.1  # of its centre, in a share's prior variance
_LEAST_CENTRE = 0.01  # of a topic's mean share, for a run of periods


class MixedShares(NamedTuple):
    """What was observed, and how it comes from the shares."""

    observed: Doubles  # periods x measurements. The first are one for each topic
    mixing: csr_array  # topics x measurements
    noise: Callable[[Doubles], Doubles]  # the measurements' variances, given the shares


class Estimate(NamedTuple):
    """Shares and their variances: periods x topics."""

    shares: Doubles
    variances: Doubles


def deconvolve(mixture: MixedShares, means: Doubles, sizes: Doubles, segments: Integers | None = None) -> Estimate:
    """The posterior of the shares.

    Args:
        means: each topic's expected share.
        sizes: the number of documents behind each share, whose sampling adds to the prior's variance.
        segments: periods x topics. Where a topic's periods are numbered in several runs, each run has its own centre.
    """
    centres = np.tile(means, (len(mixture.observed), 1))
    shares = centres
    squared_widths = np.full(len(means), _FIRST_WIDTH**2)
    centre_variances = np.zeros_like(centres)
    for turn in range(_ROUNDS):
        sampling = (centres * (1 - centres)).clip(1e-9) / sizes
        prior = squared_widths * centres * np.maximum(shares, _LEAST_SHARE * centres) + sampling
        noise = mixture.noise(shares)
        shifts = _posterior_shifts(mixture, centres, prior, noise)
        information = _information(mixture.mixing, prior, noise)
        shares = (centres + shifts).clip(0, 1)
        if turn < _ROUNDS - 1:
            unshrunk = centres + shifts * (1 + 1 / (information * prior))
            if segments is not None:
                centres, centre_variances = _segment_centres(unshrunk, information, sizes, segments, means)
            scales = centres * (centres + shares) / 2
            squared_widths = _squared_widths(unshrunk - centres, scales, sampling + 1 / information)
    shrinkage = 1 / (1 + information * prior)
    return Estimate(shares, shrinkage * prior + shrinkage * centre_variances)


def _posterior_shifts(mixture: MixedShares, centres: Doubles, prior: Doubles, noise: Doubles) -> Doubles:
    """Solve the normal equations of all periods by conjugate gradients, scaled to have a unit diagonal."""
    mixing = mixture.mixing
    transposed = mixing.T.tocsr()
    scales = 1 / np.sqrt((1 / noise) @ transposed.power(2) + 1 / prior)

    def multiply(flat: Doubles) -> Doubles:
        shifts = scales * flat.reshape(centres.shape)
        return (scales * ((shifts @ mixing / noise) @ transposed + shifts / prior)).ravel()

    right_side = scales * (((mixture.observed - centres @ mixing) / noise) @ transposed)
    system = LinearOperator((centres.size, centres.size), multiply, dtype=np.float64)
    solution, _ = cg(system, right_side.ravel(), rtol=1e-4, maxiter=200)
    return scales * solution.reshape(centres.shape)


def _information(mixing: csr_array, prior: Doubles, noise: Doubles) -> Doubles:
    """About how precisely the measurements fix each share, when the doubt about the other topics counts as noise."""
    n_topics = prior.shape[1]
    squares = mixing.power(2)
    diagonal = squares.diagonal()
    variances = prior
    for _ in range(3):
        total_noise = noise + variances @ squares
        with_itself = total_noise[:, :n_topics]
        without_itself = np.maximum(with_itself - diagonal * variances, noise[:, :n_topics])
        information = (1 / total_noise) @ squares.T + diagonal * (1 / without_itself - 1 / with_itself)
        variances = 1 / (information + 1 / prior)
    return information


def _segment_centres(
    unshrunk: Doubles, information: Doubles, sizes: Doubles, segments: Integers, means: Doubles
) -> tuple[Doubles, Doubles]:
    """The mean share in each run of periods, and its variance. A topic with a single run keeps its mean."""
    runs = (segments * len(means) + np.arange(len(means))).ravel()
    weights = np.broadcast_to(sizes, segments.shape).ravel()
    weights = weights / np.bincount(runs, weights)[runs]
    centres = np.bincount(runs, weights * unshrunk.ravel())[runs].reshape(segments.shape)
    variances = np.bincount(runs, weights**2 / information.ravel())[runs].reshape(segments.shape)
    has_runs = segments.any(axis=0)
    return np.where(has_runs, centres.clip(_LEAST_CENTRE * means, 1), means), has_runs * variances


def _squared_widths(deviations: Doubles, scales: Doubles, noise: Doubles) -> Doubles:
    """Each topic's posterior mean, under a distribution of widths that EM fits to all topics together."""
    variances = (squared_width * scales + noise for squared_width in _SQUARED_WIDTHS)
    log_likelihoods = np.array([-(deviations**2 / total + np.log(total)).sum(axis=0) / 2 for total in variances])
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=0))
    weights = np.ones(len(_SQUARED_WIDTHS))
    for _ in range(30):
        posteriors = weights[:, None] * likelihoods
        posteriors /= posteriors.sum(axis=0)
        weights = posteriors.sum(axis=1) + 1 / len(weights)
    return _SQUARED_WIDTHS @ posteriors
