"""The result of a regression: its coefficients, and a test of each term."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from edgewise.errors import InputError, check_key
from edgewise.inference.regression.curves import Curves
from edgewise.intervals.estimates import Estimate, Estimates, Joint
from edgewise.intervals.jackknife import as_correlation
from edgewise.intervals.limits import Intervals, quietly
from edgewise.network import Network
from edgewise.results import Listed, Row, row

if TYPE_CHECKING:
    import pandas as pd

    from edgewise.inference.regression.design import Design

Sampler = Callable[[np.random.Generator], Network]


@dataclass(frozen=True, repr=False, eq=False)
class Coefficient(Estimate):
    """An `Estimate` with the ``p_value`` of 0. A joint test of several has that alone."""

    p_value: float = math.nan
    has_ratio: bool = False
    """Whether its exponential is a ratio of odds or of rates."""
    columns: int = 1
    """How many coefficients it tests."""

    @property
    @quietly
    def ratio(self) -> tuple[float, float, float] | None:
        """The ratio for a step of 1, and its two limits; None unless the link is a log or logit."""
        value, low, high = np.exp([self.estimate, self.conf_low, self.conf_high]).tolist()
        return (value, low, high) if self.has_ratio else None

    def rows(self) -> list[Row]:
        if self.columns > 1:
            found = row(self.term, math.nan, method=self.method, p_value=self.p_value)
            return [found | {"estimate": None}]
        found = super().rows()[0] | {"p_value": self.p_value}
        ratios = dict(zip(("ratio", "ratio_low", "ratio_high"), self.ratio or (), strict=False))
        method = found.pop("method")
        return [found | ratios | {"method": method}]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Regression(Estimates):
    """The coefficients of `regress`. Index it by a term, as written, for its `Coefficient`.

    Attributes
    ----------
    estimate, std_error, conf_low, conf_high, p_value
        Arrays, with an entry for each coefficient.
    tests
        One test of each term. For a curve, or a category with several levels, it is joint.
    formula, family, node_effects
        What was fitted.
    n_rows
        The number of pairs, nodes or networks that were used.
    aic
        Akaike's criterion for a fit of links; lower is better. It ranks fits with the same left
        side, ``node_effects`` and ``n_rows``. Real-valued flows have none.
    noise_share
        For networks, the share of the variance between them that is sampling noise.
    """

    p_value: np.ndarray
    formula: str
    n_rows: int
    family: str = "gaussian"
    node_effects: str | None = None
    aic: float = math.nan
    noise_share: float = math.nan
    curves: Curves
    """What the effect curves are drawn from."""
    _joint_tests: Mapping[str, Coefficient] = field(default_factory=dict)
    _draws: Callable[[Network], Sampler] | None = None

    def _item(self, at: int) -> Coefficient:
        own = vars(super()._item(at))
        has_ratio = self.family != "gaussian" and not self.curves.design.is_curved(at)
        return Coefficient(**own, p_value=float(self.p_value[at]), has_ratio=has_ratio)

    def _named(self) -> dict[str, Any]:
        alone = {k: x[0] for k, x in self.curves.design.terms.items() if len(x) == 1}
        return {**self._joint_tests, **alone, **self._places}

    def __contains__(self, key: object) -> bool:
        return _unspaced(str(getattr(key, "term", key))) in map(_unspaced, self._named())

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        named = self._named()
        alike = (x for x in named if _unspaced(x) == _unspaced(key))
        found = named[key if key in named else check_key("term", next(alike, key), named)]
        return self._item(found) if isinstance(found, int) else found.with_steps(*self._steps)

    @property
    def tests(self) -> Listed[Coefficient]:
        """One test of each term."""
        return Listed([self[term] for term in self.curves.design.terms], _steps=self._steps)

    def _rows(self, most: int) -> list[Row]:
        return [x.rows()[0] for x in (*self[:most], *self._joint_tests.values())]

    def curve(self, variable: str | None = None) -> pd.DataFrame:
        """The mean prediction along one variable, by default the first, with its band.

        Returns
        -------
        pandas.DataFrame
            The variable's values, and ``estimate``, ``conf_low`` and ``conf_high`` at each. All
            else is as observed, and is averaged over. The band holds at one value at a time.
        """
        import pandas as pd

        found = self.curves.along(variable, self.level)
        numbers = dict(zip(("estimate", "conf_low", "conf_high"), found.numbers, strict=True))
        return pd.DataFrame({found.label: found.grid} | numbers)

    def null_sampler(self, net: Network) -> Sampler:
        """A function that draws networks from a fit of links. `null_test` calls it."""
        if self._draws is None:
            raise InputError("Only a fit with link or weight on its left side can be a null.")
        return self._draws(net)


def _unspaced(text: str) -> str:
    return (
        "".join(text.split()).replace("[T.", "[").replace("`", "").replace("Intercept", "intercept")
    )


@quietly
def from_moves(
    design: Design,
    estimate: np.ndarray,
    variance: np.ndarray,
    df: np.ndarray,
    moves: np.ndarray,
    ways: Sequence[str],
    **more: Any,
) -> Regression:
    """With t intervals and Wald's joint tests. A jackknife's ``moves`` give correlations."""
    errors, correlation = np.sqrt(variance), as_correlation(moves @ moves.T)
    scores, joint = estimate / errors, {}
    for term, own in design.terms.items():
        if own[1:]:
            used = [k for k in own if np.isfinite(scores[k])] or own
            p_value = _wald(scores[used], correlation[np.ix_(used, used)], df[used].min())
            way = "Wald" + f" on the {len(used)} with an interval" * (used != own)
            joint[term] = joint_test(term, len(own), p_value, way)
    return Regression(
        design.names,
        Intervals(estimate, errors, errors, errors, df),
        list(ways),
        _joint=Joint(moves.copy, correlation.copy),
        p_value=2 * special.stdtr(df, -np.abs(scores)),
        formula=design.formula.text,
        _joint_tests=joint,
        **more,
    )


def joint_test(term: str, count: int, p_value: float, method: str) -> Coefficient:
    """The row of a term with several coefficients."""
    said = f"joint test of {count} coefficients, {method}"
    return Coefficient(term, math.nan, method=said, p_value=p_value, columns=count)


def _wald(scores: np.ndarray, correlation: np.ndarray, df: float) -> float:
    """Hotelling's form, which allows for the covariance being estimated."""
    left = df - len(scores) + 1
    if not (
        len(scores) and left > 0 and np.isfinite(scores).all() and np.isfinite(correlation).all()
    ):
        return math.nan
    statistic = scores @ np.linalg.pinv(correlation, hermitian=True) @ scores
    return float(special.fdtrc(len(scores), left, statistic * left / (df * len(scores))))
