"""The distributions of a link, given its linear predictor."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import special

_FAR = 200.0
_SHAPES = 0.01, 1e4


@dataclass(frozen=True)
class Family:
    """The Gaussian, and the base of the others. Losses are in units of ``dispersion``."""

    dispersion: float = 1.0

    name: ClassVar[str] = "gaussian"
    ratio: ClassVar[str] = ""
    """What the exponential of a coefficient is."""
    has_dispersion: ClassVar[bool] = True

    def mean(self, eta: Any) -> Any:
        """The inverse of the link function."""
        return eta

    def link(self, mean: float) -> float:
        """The predictor that gives this mean."""
        return mean

    def working(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's second derivative in the predictor, and minus its first."""
        return np.ones_like(eta), y - eta

    def loss(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Minus the log likelihood, but for what does not depend on the predictor."""
        return (y - eta) ** 2 / 2

    def constant(self, y: np.ndarray) -> float:
        """The rest of minus the log likelihood."""
        return len(y) * np.log(2 * np.pi * self.dispersion) / 2

    def draw(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Random weights."""
        return rng.normal(eta, np.sqrt(self.dispersion))


class Logit(Family):
    """A link is there or not."""

    name, ratio, has_dispersion = "logit", "odds ratio", False

    def mean(self, eta: Any) -> Any:
        return 1 / (1 + np.exp(np.minimum(-eta, _FAR)))

    def link(self, mean: float) -> float:
        return special.logit(mean)

    def working(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.mean(eta)
        return mean * (1 - mean), y - mean

    def loss(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - y * eta

    def constant(self, y: np.ndarray) -> float:
        return 0.0

    def draw(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return (rng.random(eta.shape) < self.mean(eta)).astype(np.int64)


class Poisson(Family):
    """A variance in proportion to the mean. The weights need not be whole."""

    name, ratio = "poisson", "rate ratio"

    def mean(self, eta: Any) -> Any:
        return np.exp(np.clip(eta, -_FAR, _FAR))

    def link(self, mean: float) -> float:
        return np.log(mean)

    def working(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (mean := self.mean(eta)), y - mean

    def loss(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.mean(eta) - y * eta

    def constant(self, y: np.ndarray) -> float:
        return special.gammaln(y + 1).sum() if self.dispersion == 1 else np.nan

    def draw(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.poisson(np.minimum(self.mean(eta), 1e15))


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """Counts with the variance mean + mean^2 / ``shape``."""

    shape: float = 1.0

    name, has_dispersion = "negative_binomial", False

    def working(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.mean(eta)
        share = self.shape / (total := mean + self.shape)
        return share * mean * (y + self.shape) / total, share * (y - mean)

    def loss(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return (y + self.shape) * np.log1p(self.mean(eta) / self.shape) - y * eta

    def constant(self, y: np.ndarray) -> float:
        y, k = y[y > 0], self.shape
        return (special.betaln(y, k) + np.log(y) + y * np.log(k)).sum()

    def draw(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.poisson(np.minimum(rng.gamma(self.shape, self.mean(eta) / self.shape), 1e15))

    def shape_slopes(self, y: np.ndarray, eta: np.ndarray, doubt: np.ndarray) -> np.ndarray:
        """The first two derivatives of the log likelihood in the shape.

        ``doubt`` is the variance of each predictor, for Cox and Reid's (1987) adjustment.
        """
        k, mean = self.shape, self.mean(eta)
        total, (values, counts) = mean + k, np.unique(y[y > 0], return_counts=True)
        first = (mean - y) / total - np.log1p(mean / k) - doubt * (mean / total) ** 2 / 2
        second = mean / (k * total) - (mean - y) / total**2
        return np.array(
            [
                first.sum() + counts @ (special.digamma(values + k) - special.digamma(k)),
                second.sum() + counts @ (special.zeta(2, values + k) - special.zeta(2, k)),
            ]
        )

    def stepped(self, slopes: np.ndarray) -> NegativeBinomial:
        """After one cautious Newton step in the logarithm of the shape."""
        first = self.shape * slopes[0]
        step = first / max(-first - self.shape**2 * slopes[1], abs(first), 1e-12)
        return replace(self, shape=float(np.clip(self.shape * np.exp(step), *_SHAPES)))


FAMILIES = {x.name: x for x in (Logit(), NegativeBinomial(), Family(), Poisson())}
