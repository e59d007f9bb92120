"""How strongly, and how far back, edges depend on earlier ones, given their blocks.

Standard errors come from the spread between stretches of the sequence, so they hold whether or not
the chain is the true model.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from edgewise.fit.dependence.sequence import EdgeSequence, LaggedPairs
from edgewise.models.chain.rules import joint
from edgewise.notes import Note
from edgewise.orders import n_pairs

MOST_MEMORY = 8
_CONTROL_LAGS = 4
_BACKGROUND_LAGS = 8
_SIGNIFICANT = 0.9995
"""The quantile past which a lag, or a negative persistence, is believed."""
_LEAST_LAG_WEIGHT = 0.03
_MOST_PLACES = 2_000_000
_MOST_PLACES_PER_LAG = 150_000


@dataclass(frozen=True)
class PersistenceEstimate:
    """The chain's fitted parameters. ``coefficients`` is the persistence shared out by lag."""

    estimate: float
    std_error: float
    conf_low: float
    conf_high: float
    coefficients: tuple[float, ...] = ()
    """Empty where no dependence is seen."""
    notes: tuple[Note, ...] = ()

    @property
    def lags(self) -> tuple[float, ...]:
        """The weights of the lags, summing to 1."""
        return tuple(x / sum(self.coefficients) for x in self.coefficients) or (1.0,)

    @property
    def for_model(self) -> float:
        """The estimate as a model takes it: 0 if undefined, or below 0 by chance alone."""
        believed = self.estimate > 0 or bool(self.coefficients)
        return min(max(self.estimate, -1.0), 1.0) if believed else 0.0


class Overlap(NamedTuple):
    """How much more often two pairs at one lag are both links than their chances say."""

    estimate: float
    """As a share of the most that is possible (Loevinger's H)."""
    influence: np.ndarray
    """Each batch's part in the error of the estimate."""
    by_chance: float
    """The share of links that would have a link beside them anyway."""
    links: float
    negative_scale: float
    """The room above independence, over the room below it."""
    complete: bool


def wilson(share: np.ndarray | float, size: np.ndarray | float, quantile: float) -> np.ndarray:
    """Wilson's score limits for a share p of n trials: the lower ends, then the upper.

    With w = quantile^2 / n, they are (p + w / 2 -+ sqrt(w p (1 - p) + w^2 / 4)) / (1 + w).
    """
    prior = quantile**2 / size
    half = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    low, high = ((share + prior / 2 + side) / (1 + prior) for side in (-half, half))
    return np.array([np.clip(low, 0, share), np.clip(high, share, 1)])


def overlap(sequence: EdgeSequence, lag: int, most: int = _MOST_PLACES) -> Overlap | None:
    """The persistence at one lag; None where no two pairs have room to vary together.

    Of two coupled pairs with chances low <= high, the less likely alone is a link with probability
    (1 - persistence) low (1 - high). The estimate sets the count of such cases against that
    product, expanded to first order in the pairs' own values so that errors in the fitted chances
    cancel. Two different blocks whose chances cannot be told apart are left out: picking the
    lower one by the data would bias the count.
    """
    view = sequence.view((0, lag), most)
    swap = view.chance[0] > view.chance[1]
    low, high = np.where(swap, view.chance[::-1], view.chance)
    x_low, x_high = np.where(swap, view.linked[::-1], view.linked)
    noise = (view.chance * (1 - view.chance) / sequence.blocks.pairs.ravel()[view.block]).sum(0)
    usable = (view.block[0] == view.block[1]) | ((high - low) ** 2 > 2.5**2 * noise)
    usable &= (low > 0) & (high < 1)
    seen = view.totals(usable & x_low & ~x_high)
    expected = view.totals(usable * ((1 - high) * x_low - low * x_high + low * high))
    links, room = view.totals(usable & x_low).sum(), expected.sum()
    if room <= 0 or links == 0:
        return None
    ratio = seen.sum() / room
    influence = (ratio * expected - seen) / room
    below = view.totals(usable * (low * high - joint(low, high, -1.0))).sum()
    by_chance = min(max(1 - room / links, 0.0), 1 - ratio * 1e-9)
    return Overlap(1 - ratio, influence, by_chance, links, room / below, view.complete)


def _batch_error(sums: np.ndarray) -> np.ndarray:
    """The standard error of a total by batch means, from its parts along the first axis."""
    return np.sqrt(len(sums) * sums.var(axis=0, ddof=1))


def fit_persistence(sequence: EdgeSequence, level: float) -> PersistenceEstimate:
    """The persistence with its interval, and the lags that carry it."""
    near = overlap(sequence, 1)
    if near is None:
        reason = "The persistence is undefined: no neighbouring pairs have room to vary together."
        return PersistenceEstimate(
            math.nan, math.nan, math.nan, math.nan, notes=(Note("undefined", reason),)
        )
    quantile, critical = stdtrit(len(near.influence) - 1, [(1 + level) / 2, _SIGNIFICANT])
    found = _longer_memory(sequence, quantile, critical) or _one_lag(near, quantile)
    if len(found.coefficients) == 1 and _one_lag(near, critical).conf_high < 0:
        found = _negative(found, near.negative_scale)
    else:
        found = _without_background(found, sequence, quantile)
        found = found if found.conf_low > 0 else replace(found, coefficients=())
    if near.complete:
        return found
    note = "The persistence was measured on evenly spread stretches of the order, not on all of it."
    return replace(found, notes=(*found.notes, Note("stretches", note)))


def strength(sequence: EdgeSequence) -> float:
    """Roughly how many standard errors the persistence at lag 1 lies from 0; 0 if undefined."""
    near = overlap(sequence, 1, _MOST_PLACES // 4)
    if near is None:
        return 0.0
    found = _one_lag(near, 2.0)
    end = found.conf_low if found.estimate > 0 else found.conf_high
    return 2 * abs(found.estimate) / max(abs(found.estimate - end), 1e-300)


def _one_lag(near: Overlap, quantile: float) -> PersistenceEstimate:
    """The interval is Wilson's, for the share of links that are followed by a link."""
    rest = 1 - near.by_chance
    share = min(max(near.by_chance + near.estimate * rest, 0.0), 1.0)
    size, variance = near.links, float(_batch_error(near.influence)) ** 2
    if variance > 0 and 0 < share < 1:
        size = min(share * (1 - share) / variance, near.links) / rest**2
    low, high = ((wilson(share, size, quantile) - near.by_chance) / rest).tolist()
    estimate = max(float(near.estimate), -1.0)
    error = (high - low) / (2 * quantile)
    return PersistenceEstimate(estimate, error, min(max(low, -1.0), estimate), high, (estimate,))


def _negative(found: PersistenceEstimate, scale: float) -> PersistenceEstimate:
    """On the model's scale for negative values, where -1 is the least overlap possible."""
    numbers = (found.estimate, found.conf_low, found.conf_high)
    estimate, low, high = (max(x * scale, -1.0) for x in numbers)
    said = "Neighbouring edges avoid each other; at -1 they would do so as much as possible."
    note = Note("avoidance", said)
    return PersistenceEstimate(estimate, found.std_error * scale, low, high, (estimate,), (note,))


def _longer_memory(
    sequence: EdgeSequence, quantile: float, critical: float
) -> PersistenceEstimate | None:
    """The fit with more than one lag, if a later lag plainly adds to those before it.

    A pair's chance given the past is linear in each lag's share of the persistence. Uneven degrees
    raise all lags alike, so each is set against a few lags beyond the longest memory.
    """
    reach = MOST_MEMORY + _CONTROL_LAGS
    if n_pairs(sequence.n) < 20 * reach:
        return None
    view = sequence.view(range(reach + 1), 2 * _MOST_PLACES_PER_LAG)
    products = _products_by_batch(view)
    shares, influence = _regress(products, reach)
    contrast = np.vstack([np.eye(MOST_MEMORY), np.full((_CONTROL_LAGS, MOST_MEMORY), -1.0)])
    contrast[MOST_MEMORY:] /= _CONTROL_LAGS
    least = np.maximum(critical * _batch_error(influence @ contrast), _LEAST_LAG_WEIGHT)
    believed = np.flatnonzero(shares @ contrast > least)
    if not believed.size or believed[-1] == 0:
        return None
    shares, influence = _regress(products, believed[-1] + 1)
    total, error = min(float(shares.sum()), 1.0), float(_batch_error(influence.sum(axis=1)))
    if total <= 0:
        return None
    weights = np.maximum(shares, 0)
    coefficients = tuple((weights * total / weights.sum()).tolist())
    half = quantile * error
    return PersistenceEstimate(
        total, error, max(total - half, -1.0), min(total + half, 1.0), coefficients
    )


def _products_by_batch(view: LaggedPairs) -> np.ndarray:
    """Cross-products of each place's residual and the regressors, slope (x - chance), before it."""
    terms = (view.linked - view.chance) * slope(view.chance, view.chance[0], 1.0)
    order = np.argsort(view.batch, kind="stable")
    cuts = np.searchsorted(view.batch[order], np.arange(1, view.n_batches))
    return np.array([x @ x.T for x in np.split((terms * view.weight**0.5)[:, order], cuts, axis=1)])


def _regress(products: np.ndarray, lags: int) -> tuple[np.ndarray, np.ndarray]:
    """Least squares on the first lags, and each batch's part in its error."""
    gram, target = products[:, 1 : lags + 1, 1 : lags + 1], products[:, 0, 1 : lags + 1]
    inverse = np.linalg.pinv(gram.sum(axis=0), hermitian=True)
    shares = inverse @ target.sum(axis=0)
    return shares, (target - gram @ shares) @ inverse


def slope(a: np.ndarray, b: np.ndarray, persistence: float) -> np.ndarray:
    """P(y = 1 | x = 1) - P(y = 1 | x = 0) for coupled pairs of chances a and b.

    It is their covariance over a (1 - a).
    """
    return (joint(a, b, persistence) - a * b) / np.where((a > 0) & (a < 1), a * (1 - a), np.inf)


def _without_background(
    found: PersistenceEstimate, sequence: EdgeSequence, quantile: float
) -> PersistenceEstimate:
    """Take out the overlap that remains at lags where the chain has forgotten.

    It comes from structure that the blocks miss: all pairs in a hub's row are likely links.
    """
    if not 0 < found.estimate < 1:
        return found
    first = len(found.coefficients) * max(4, math.ceil(-6 / math.log(found.estimate)))
    if first > sequence.n / 3:
        return found
    lags = range(first, first + _BACKGROUND_LAGS)
    far = [x for lag in lags if (x := overlap(sequence, lag, _MOST_PLACES_PER_LAG)) is not None]
    if not far:
        return found
    background = float(np.mean([x.estimate for x in far]))
    error = float(_batch_error(np.mean([x.influence for x in far], axis=0)))
    if not 2 * error < background < 0.9:
        return found
    estimate = max((found.estimate - background) / (1 - background), -1.0)
    added = (1 - estimate) * error
    down, up = (
        math.hypot(end - found.estimate, quantile * added) / (1 - background)
        for end in (found.conf_low, found.conf_high)
    )
    note = Note(
        "background",
        "An overlap of {background:.2g} also shows between pairs far apart in the order. It comes "
        "from structure that the blocks miss, such as uneven degrees, and was taken out.",
        background=background,
    )
    return PersistenceEstimate(
        estimate,
        math.hypot(found.std_error, added) / (1 - background),
        max(estimate - down, -1.0),
        min(estimate + up, 1.0),
        tuple(x * estimate / found.estimate for x in found.coefficients),
        (note,),
    )


def correlations(sequence: EdgeSequence, most_lag: int) -> tuple[np.ndarray, np.ndarray]:
    """The correlation of residuals at lags from 1, and its standard error if independent."""
    found = np.full((2, most_lag), np.nan)
    for lag in range(1, min(most_lag, n_pairs(sequence.n) - 1) + 1):
        view = sequence.view((0, lag), _MOST_PLACES_PER_LAG)
        variance = view.chance * (1 - view.chance)
        scale = view.weight @ variance[0]
        if scale > 0:
            covariance = view.weight @ (view.linked - view.chance).prod(axis=0)
            noise = view.weight**2 @ (view.chance.prod(axis=0) ** 2 * (view.weight != 1))
            error = math.sqrt(view.weight @ variance.prod(axis=0) + noise)
            found[:, lag - 1] = covariance / scale, error / scale
    return np.clip(found[0], -1, 1), found[1]
