"""What a comparison of groups returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from edgewise.analysis import made_from
from edgewise.inference.groups.rearrangements import Settings
from edgewise.inference.groups.sample import ANY, Cohort
from edgewise.inference.p_values import adjustment
from edgewise.intervals.estimates import a_test
from edgewise.methods import Step, step, together
from edgewise.notes import Note
from edgewise.results import NUMBER_COLUMNS, Listed, Result, Row, row
from edgewise.text import joined, percent, printable

_REARRANGEMENTS = {False: "all rearrangements", True: "{n:# random rearrangement}"}


@dataclass(frozen=True, repr=False, eq=False)
class Contrast(Result):
    """One group's mean less another's, as ``contrast`` spells out, or the test of all groups.

    ``least_p`` is the smallest p-value, before adjustment, that the design allows.
    """

    term: str
    contrast: str
    estimate: float
    std_error: float
    conf_low: float
    conf_high: float
    p_value: float
    method: str
    p_adjusted: float | None = None
    least_p: float = np.nan
    notes: tuple[Note, ...] = ()
    _drawn: bool = False

    def rows(self) -> list[Row]:
        names = NUMBER_COLUMNS if self.contrast != ANY else ("estimate", "p_value")
        numbers = {name: getattr(self, name) for name in (*names, "p_adjusted")}
        labels = {"term": self.term, "contrast": self.contrast}
        return [labels | row(self.term, method=self.method, **numbers)]


@dataclass(frozen=True, repr=False, eq=False)
class Band(Result):
    """A contrast at each density, with limits that hold for all at once."""

    term: str
    contrast: str
    densities: np.ndarray
    estimate: np.ndarray
    std_error: np.ndarray
    conf_low: np.ndarray
    conf_high: np.ndarray
    notes: tuple[Note, ...] = ()

    def rows(self) -> list[Row]:
        names = ("estimate", "std_error", "conf_low", "conf_high")
        return [
            {"term": self.term, "contrast": self.contrast, "density": density}
            | row(self.term, method="max-T band", **{x: getattr(self, x)[k] for x in names})
            for k, density in enumerate(self.densities.tolist())
        ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Prefaced(Result):
    """A result whose ``preface``, the first of its notes, is shown above the table."""

    preface: tuple[Note, ...] = ()

    def _shown(self) -> tuple[list[Row], list[str]]:
        rows, remarks = super()._shown()
        return rows, [remark for remark in remarks if remark not in self.preface]

    def __repr__(self) -> str:
        return "\n".join([*map(printable, self.preface), super().__repr__()])

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in self.preface)
        return f'<div class="tex2jax_ignore mathjax_ignore">{lines}{super()._repr_html_()}</div>'


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class GroupComparison(Prefaced, Contrast):
    """A statistic compared between groups of networks.

    With two groups, its numbers are those of their difference. With more, ``p_value`` tests for
    any difference, ``estimate`` is the range of the means, and ``pairwise`` has each pair.
    ``values``, ``groups`` and ``clusters`` go with ``names``, and ``means`` with ``levels``.
    If the design cannot reach the level, ``preface`` says so, and gives the effect.
    With ``covariates``, ``means`` are adjusted to the sample's average covariates. For a ``slope``,
    ``levels`` are the distinct numbers and ``means`` the fitted line at each. With ``densities``,
    ``values`` are the areas under the networks' ``curves``, and each contrast has a band.
    """

    pairwise: tuple[Contrast, ...]
    levels: tuple[str, ...]
    means: np.ndarray
    names: tuple[str, ...]
    values: np.ndarray
    groups: tuple[str, ...]
    clusters: tuple[str, ...] | None
    level: float
    covariates: tuple[str, ...] = ()
    slope: bool = False
    densities: np.ndarray | None = None
    curves: np.ndarray | None = None
    bands: tuple[Band, ...] = ()
    _parts = ("pairwise", "bands")

    def rows(self) -> list[Row]:
        rows = super().rows() + [row for pair in self.pairwise for row in pair.rows()]
        if self.densities is None:
            return rows
        areas = [{"term": self.term, "contrast": None, "density": None} | x for x in rows]
        return areas + [row for band in self.bands for row in band.rows()]


@dataclass(frozen=True, repr=False, eq=False)
class GroupComparisons(Prefaced, Listed[GroupComparison]):
    """Several statistics compared between the same groups."""


def on_design(sample: Cohort) -> list[Step]:
    """What was compared, and what counted as one independent unit."""
    study, kept = sample.study, sample.study.testable()
    said = "The means of {groups:,} groups, of {networks:,} networks in all, were compared"
    if study.numbers is not None:
        said = "The values of {networks:,} networks were regressed on {variable}"
    said += f", with {{units:# {study.unit}}} as the independent units"
    said += ", and within pairs" * (study.pairs is not None and study.unit != "pair")
    said += ", adjusting for {covariates} ({FREEDMAN})" * bool(study.covariates)
    said += "; left out for want of a replicate or a partner: {rest:# network}" * (not kept.all())
    design = step(
        said + ".",
        networks=int(kept.sum()),
        rest=int((~kept).sum()),
        groups=len(np.unique(study.groups[kept])),
        units=len(np.unique(study.units[kept])),
        variable=sample.variable or "a number given for each",
        covariates=joined([x.name for x in study.covariates]),
    )
    each = zip(sample.names, sample.networks.values(), strict=True)
    return [*together({name: made_from(net) for name, net in each}), design]


def steps_of(
    found: Sequence[GroupComparison], sample: Cohort, settings: Settings, adjust: str
) -> list[Step]:
    """The design, the tests and their adjustment."""
    steps, first = on_design(sample), found[0]
    if first.densities is not None:
        said = (
            "Each network was cut to its heaviest links at {count:,} densities from {low:g} to "
            "{high:g}, and the area under the curve was tested; bands hold along the whole curve."
        )
        low, high = first.densities.min(), first.densities.max()
        steps.append(step(said, count=len(first.densities), low=low, high=high))
    study = sample.study
    apart = len(np.unique([study.units, study.groups], axis=1).T) == len(np.unique(study.units))
    rival = "Welch's test" if study.is_plain and apart else "a test with robust standard errors"
    steps += [step("The groups were tested all together, and each two alone.")] * bool(
        first.pairwise
    )
    for one in found:
        if lost := int(np.count_nonzero(~np.isfinite(one.values))):
            said = "The comparison of {terms} left out {count:# network} with no value."
            steps.append(step(said, [one.term], count=lost))
        ways = {x._drawn for x in (one, *one.pairwise) if not np.isnan(x.p_value)}
        drawn = " or ".join(_REARRANGEMENTS[x] for x in sorted(ways))
        said = (
            f"The {{test}} of {{terms}} takes the larger p-value of a studentised permutation "
            f"test, on {drawn}, and of {rival}; the {{level}} interval holds what it does not "
            "reject."
        )
        fields: dict[str, Any] = {"test": a_test(settings.alternative), "n": settings.n}
        tested = [one.term] * (not np.isnan(one.p_value))
        steps.append(step(said, tested, level=percent(one.level), **fields))
    pairs = [x.p_value for one in found for x in one.pairwise]
    heads = adjustment([x.p_value for x in found], adjust, "statistics")
    return steps + heads + adjustment(pairs, adjust, "pairwise contrasts")
