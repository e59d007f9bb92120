"""The tail of a degree distribution: is it a power law, and with what exponent?"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from edgewise.analysis import analysis
from edgewise.convert import numeric
from edgewise.errors import InputError, check_choice, check_count, check_level
from edgewise.fit import tail_laws as power_law
from edgewise.fit.graph import presence
from edgewise.fit.tail_laws import Rival, compare_rivals
from edgewise.methods import step
from edgewise.models.parameters import numbers
from edgewise.network import Network, as_network
from edgewise.notes import Note, coded, option, without
from edgewise.parallel import ANALYSIS_SEED, Seed, generator
from edgewise.results import Result, Row, row
from edgewise.text import counted, percent

SIDES = {"undirected": ("all",), "directed": ("all", "in", "out"), "bipartite": ("rows", "columns")}
_LEAST_FOR_VERDICT = 50
_LEAST_SPAN = 5
"""A tail must reach this many times its start before it is called a possible power law."""
_FORMS = {
    "exponential": "an exponential",
    "cutoff": "a power law with an exponential cut-off",
    "lognormal": "a lognormal",
}


@dataclass(frozen=True, repr=False, eq=False)
class TailFit(Result):
    """A discrete power law fitted to the values from ``xmin`` up.

    Attributes
    ----------
    values, counts
        The histogram: each distinct degree, and the number of nodes that have it.
    slope
        The log-log slope of the histogram; see `degree_slope`.
    estimate, std_error, conf_low, conf_high
        The exponent, with an interval that allows for the search for ``xmin``.
    xmin, n_tail, distance
        Where the tail starts, the values in it, and the Kolmogorov-Smirnov distance of the fit.
    rivals
        The "exponential", "lognormal" and "cutoff" forms, each with ``parameters``, ``log_ratio``
        (below 0 favours the rival) and ``p_value``. Empty where the tail is too small to judge.
    verdict
        "plausible", "rejected" or "undecided".
    """

    values: np.ndarray
    counts: np.ndarray
    slope: float
    level: float
    notes: tuple[Note, ...]
    estimate: float = math.nan
    std_error: float = math.nan
    conf_low: float = math.nan
    conf_high: float = math.nan
    xmin: float = math.nan
    n_tail: int = 0
    distance: float = math.nan
    rivals: Mapping[str, Rival] = field(default_factory=dict)
    verdict: str = "undecided"

    @property
    def exponent(self) -> float:
        """Another name for ``estimate``."""
        return self.estimate

    def survival(self, x: Any) -> np.ndarray:
        """The fitted share of all nodes with a degree of at least ``x``; NaN below ``xmin``."""
        x = numbers("x", x, -np.inf, np.inf)
        tail = power_law.survival(self.estimate, self.xmin, np.maximum(x, self.xmin))
        return np.where(x >= self.xmin, tail * self.n_tail / max(self.counts.sum(), 1), np.nan)

    def rows(self) -> list[Row]:
        interval = {key: getattr(self, key) for key in ("std_error", "conf_low", "conf_high")}
        return [
            row("exponent", self.estimate, method="discrete maximum likelihood", **interval),
            row("xmin", self.xmin, method="start of the tail"),
            row("n_tail", self.n_tail, method="values from xmin up"),
            row("slope", self.slope, method="log-log regression"),
            *(
                row(f"versus_{name}", rival.log_ratio, method=rival.method, p_value=rival.p_value)
                for name, rival in self.rivals.items()
            ),
        ]


@analysis
def fit_tail(
    data: Any,
    *,
    kind: str | None = None,
    side: str | None = None,
    xmin: int | None = None,
    level: float = 0.95,
    rng: Seed = ANALYSIS_SEED,
) -> TailFit:
    """Fit a discrete power law to the upper tail of the degrees, and test it against rivals.

    The law is P(x) = x^-exponent / zeta(exponent, xmin), fitted by maximum likelihood.

    Parameters
    ----------
    data
        A network, or a one-dimensional array of degrees or other counts.
    side
        Which degrees: "rows" (the default) or "columns" of a bipartite network; "all" (the
        default: neighbours either way), "in" or "out" of a directed one.
    xmin
        Where the tail starts. By default, where the fit is closest to the data.
    level
        Of the interval; a rival wins at a p-value below (1 - level) / 2.
    rng
        Seeds the bootstrap behind the interval.

    Returns
    -------
    TailFit
        The ``exponent`` with its limits, ``xmin``, the ``rivals`` and a ``verdict``.

    References
    ----------
    Clauset, Shalizi and Newman (2009), "Power-law distributions in empirical data".

    Examples
    --------
    >>> fit = fit_tail(np.random.default_rng(1).zipf(2.5, 10_000))
    >>> round(fit.estimate, 1), fit.xmin, fit.verdict
    (2.5, 1, 'plausible')
    """
    level, random = check_level(level), generator(rng)
    xmin = None if xmin is None else check_count("xmin", xmin)
    degrees, notes = _degrees(data, kind, side)
    values, counts = _histogram(degrees)
    slope = _slope(values, counts)
    if math.isnan(slope):
        said = "The slope is undefined: it needs two different degrees from the commonest up."
        notes += (Note("no_slope", said),)
    fit = TailFit(values, counts, slope, level, notes)
    kept = values >= (xmin or 1)
    values, counts = values[kept].astype(np.float64), counts[kept]
    if not power_law.n_starts(counts):
        reason = (
            f"that needs at least {power_law.LEAST_POINTS} values of "
            f"{xmin or 1} or more, {power_law.LEAST_DISTINCT} of them different"
        )
        fit = fit.with_steps(step(f"The {_which(fit)} were too few or too alike for a power law."))
        return replace(
            fit, notes=(*notes, Note("verdict", "No fit and no verdict: {why}.", why=reason))
        )
    if xmin is not None:
        return _with_verdict(_with_tail(fit, values, counts, xmin, np.empty(0)))
    start = power_law.best_start(values, counts)
    resampled = power_law.resampled_exponents(values, counts, start, random)
    return _with_verdict(
        _with_tail(fit, values[start:], counts[start:], int(values[start]), resampled)
    )


def degree_slope(degrees: Any) -> float:
    """The slope of log count on log degree, from the commonest degree up; NaN if undefined.

    This is section 7.2 of Wu, Olhede and Wolfe. The commonest degree is sought from 1 to sqrt(n),
    and degrees that no node has are left out. Any falling histogram has such a slope, so it is no
    evidence of a power law.

    >>> round(degree_slope([1] * 16 + [2] * 4 + [4]), 6)
    -2.0
    """
    return _slope(*_histogram(numeric(degrees)))


def _slope(values: np.ndarray, counts: np.ndarray) -> float:
    low = (values >= 1) & (values <= math.sqrt(counts.sum()))
    first = int((counts * low).argmax()) if low.any() else int(np.count_nonzero(values == 0))
    if len(values) - first < 2:
        return math.nan
    x = np.log(values[first:] / values[first])
    x -= x.mean()
    return float(x @ np.log(counts[first:]) / (x @ x))


def _degrees(data: Any, kind: str | None, side: str | None) -> tuple[np.ndarray, tuple[Note, ...]]:
    if type(data).__name__.endswith("DegreeView"):  # networkx's pairs of node and degree
        data = [degree for _, degree in data]
    listed = isinstance(data, list | tuple | range) and not (len(data) and np.ndim(data[0]))
    if listed or (getattr(data, "ndim", None) == 1 and not hasattr(data, "nnz")):
        if side is not None or kind is not None:
            raise InputError("kind and side apply to a network, not to a list of degrees.")
        return numeric(data), ()
    return _degrees_of(as_network(data, kind), side)


def _degrees_of(net: Network, side: str | None) -> tuple[np.ndarray, tuple[Note, ...]]:
    choices = SIDES[net.kind]
    side = check_choice("side", choices[0] if side is None else side, choices)
    adjacency, notes = presence(net)
    if side in ("in", "out"):
        adjacency, notes = net.adjacency(), tuple(without(notes, "directions_ignored"))
    if len(choices) > 1:
        others = " or ".join(repr(other) for other in choices if other != side)
        template = f"These are the degrees for {{side!r}}; {option('side')} also takes {others}."
        notes += (Note("side", template, side=side),)
    if side in ("in", "columns"):
        return np.bincount(adjacency.indices, minlength=net.shape[1]), notes
    return np.diff(adjacency.indptr), notes


def _histogram(degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values and their counts, in one counting pass but for the few largest."""
    most = degrees.max(initial=0)
    valid = degrees.ndim == 1 and degrees.min(initial=0) >= 0 and most < 2**63
    whole = degrees.astype(np.int64, copy=False) if valid else degrees
    if not valid or (degrees.dtype.kind == "f" and not np.array_equal(whole, degrees)):
        raise InputError(
            "Degrees must be a flat list of whole numbers from 0 to 2^63, with none missing. "
            "The fit is for counts, not for continuous values."
        )
    cap = 1024 + len(whole) // 8
    if most < cap:
        counts = np.bincount(whole)
        return np.flatnonzero(counts), counts[counts > 0]
    counts = np.bincount(np.minimum(whole, cap))[:cap]
    large, large_counts = np.unique(whole[whole >= cap].astype(np.float64), return_counts=True)
    values = np.append(np.flatnonzero(counts), np.minimum(large, 2.0**63 - 1024).astype(np.int64))
    return values, np.append(counts[counts > 0], large_counts)


def _which(fit: TailFit) -> str:
    side = next((x.fields["side"] for x in coded(fit.notes, "side")), "all")
    return {"all": "degrees", "in": "in-degrees", "out": "out-degrees"}.get(
        side, f"{side}' degrees"
    )


def _with_tail(
    fit: TailFit, values: np.ndarray, counts: np.ndarray, xmin: int, resampled: np.ndarray
) -> TailFit:
    """Add the exponent; its interval is symmetric in log(exponent - 1)."""
    size, start = int(counts.sum()), np.array([float(xmin)])
    mean_log = np.average(np.log1p((values - xmin) / xmin), weights=counts)
    found = power_law.exponents(np.array([mean_log]), start)
    s, information = float(found[0]), size * float(power_law.log_moments(found, start)[1][0])
    spread = 1 / (math.sqrt(information) * (s - 1))
    if len(resampled) > 1:
        spread = max(spread, float(np.sqrt(np.mean(np.log((resampled - 1) / (s - 1)) ** 2))))
    factor = math.exp(NormalDist().inv_cdf((1 + fit.level) / 2) * spread)
    said = (
        "A discrete power law ({CLAUSET}) was fitted by maximum likelihood to the {size:,} "
        f"{_which(fit)} from {{xmin:,}} up"
    )
    said += (
        ", a start chosen by the closest fit; the {level} interval allows for that choice, by "
        "{draws:# resample}."
        if len(resampled) > 1
        else ", with a {level} interval from its information."
    )
    rivals = (
        "Likelihood ratios compared the power law with an exponential, a lognormal and a power "
        "law with a cut-off."
    )
    made = step(said, size=size, xmin=xmin, level=percent(fit.level), draws=len(resampled))
    return replace(
        fit.with_steps(made, *[step(rivals)] * (size >= _LEAST_FOR_VERDICT)),
        estimate=s,
        std_error=spread * (s - 1),
        conf_low=1 + (s - 1) / factor,
        conf_high=1 + (s - 1) * factor,
        xmin=xmin,
        n_tail=size,
        distance=float(power_law.distance(values, counts, s, float(xmin)).max()),
        rivals=compare_rivals(values, counts, s, float(xmin)) if size >= _LEAST_FOR_VERDICT else {},
    )


def _with_verdict(fit: TailFit) -> TailFit:
    clear = {name: r for name, r in fit.rivals.items() if r.p_value < (1 - fit.level) / 2}
    winners = [form for name, form in _FORMS.items() if name in clear and clear[name].log_ratio < 0]
    verdict, template = "undecided", "No verdict: {why}."
    if not fit.rivals:
        why = (
            f"the tail has {counted(fit.n_tail, 'value')}, and telling a power law from other laws "
            f"needs at least {_LEAST_FOR_VERDICT}"
        )
    elif winners:
        verdict, template = "rejected", "The tail is not a pure power law: {why}."
        why = f"{' or '.join(winners)} fits it better"
    elif "exponential" not in clear:
        why = "an exponential fits this tail about as well as a power law"
    elif fit.values[-1] < _LEAST_SPAN * fit.xmin:
        why = f"the tail spans less than a factor of {_LEAST_SPAN}"
    else:
        verdict, template = "plausible", "A power law is plausible, which is not proof: {why}."
        why = "it beats an exponential, and neither a lognormal nor a cut-off fits clearly better"
    return replace(fit, verdict=verdict, notes=(*fit.notes, Note("verdict", template, why=why)))
