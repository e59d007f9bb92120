"""From a formula and the values of its leaves to the columns of a regression."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.inference.regression.formula import Expression, Formula

INTERCEPT = "intercept"
MOST_COLUMNS = 200
_DEPENDENT = 1e-9
"""The share of a column's variance below which other columns account for all of it."""


def as_variable(values: Any) -> np.ndarray:
    """Floats with NaN where a value is not known, or else text with None."""
    import pandas as pd

    labelled = str(getattr(values, "dtype", "")) == "category"
    array = np.asarray(values, object if labelled or isinstance(values, list) else None)
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    array, absent = array.astype(object), np.asarray(pd.isna(array))
    numbers = "integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty"
    if not labelled and pd.api.types.infer_dtype(array[~absent]) in numbers:
        return np.where(absent, np.nan, array).astype(float)
    texts = [
        None if gone else str(x) or None for x, gone in zip(array.flat, absent.flat, strict=True)
    ]
    return np.array(texts, object).reshape(array.shape)


def is_known(values: Any) -> np.ndarray:
    """Which rows have a value."""
    array = np.asarray(values)
    known = np.not_equal(array, np.array(None)) if array.dtype == object else ~np.isnan(array)
    return known if known.ndim == 1 else known.all(axis=1)


def taken(values: Mapping[str, Any], rows: Any) -> dict[str, Any]:
    """Those rows of each."""
    return {label: getattr(x, "iloc", x)[rows] for label, x in values.items()}


def finite(expression: Expression, values: Mapping[str, Any], unit: str) -> Any:
    """Its value, which must be a number wherever its leaves are known."""
    found = expression(values)
    array = np.asarray(found)
    if array.dtype != object and (count := array.size - np.count_nonzero(np.isfinite(array))):
        raise InputError(
            f"{expression.label} is infinite or undefined for {count:,} of the {unit}s. If it is "
            "the logarithm of 0, use log1p, or leave those out."
        )
    return found


@dataclass(frozen=True, eq=False)
class Design:
    """The names of the columns, the intercept first, and the way to make them again."""

    formula: Formula
    names: list[str]
    terms: dict[str, list[int]]
    """The columns of each term."""
    spec: Any

    @classmethod
    def of(
        cls, formula: Formula, leaves: Mapping[str, Any], rows: int, unit: str
    ) -> tuple[Design, np.ndarray]:
        """The design, and its matrix on these rows, which all have every value."""
        import pandas as pd
        from formulaic import Formula as Terms
        from formulaic.parser.types import Factor, Term

        factors, keys = formula.factors, _keys(formula)
        variables = {keys[k]: finite(x.variable, leaves, unit) for k, x in factors.items()}
        codes = {k: x.basis.replace("@", keys[k], 1) for k, x in factors.items()}
        widths = {}
        for label, x in factors.items():
            own = variables[keys[label]]
            if x.basis.startswith("C(") or getattr(own, "dtype", None) == np.dtype(object):
                whole = own.dtype != object and (own == np.rint(own)).all()
                variables[keys[label]] = own = pd.Categorical(own.astype(int) if whole else own)
                widths[label] = len(own.categories) - 1
                if not widths[label]:
                    raise InputError(f"{label} is the same for all {unit}s. Leave it out.")
        for term in formula.terms:
            if (count := np.prod([widths.get(x.label, 1) for x in term])) > MOST_COLUMNS:
                raise InputError(
                    f"{':'.join(x.label for x in term)} would take {count:,} coefficients, and "
                    f"the limit is {MOST_COLUMNS}. If it is a number, some of its values are text."
                )

        def factor(label: str) -> Any:
            return Factor(
                codes[label], eval_method="lookup" if codes[label] == keys[label] else "python"
            )

        terms = [Term([factor(x.label) for x in term]) for term in formula.terms]
        one = Term([Factor("1", eval_method="literal")])
        matrix = _materialised(Terms([one, *terms], _ordering="degree"), variables, rows)
        spec, labels = matrix.model_spec, {code: label for label, code in codes.items()}
        pattern = re.compile("|".join(map(re.escape, labels)) or "$^")
        names = [pattern.sub(lambda x: labels[x[0]], name) for name in spec.column_names]
        places = {
            ":".join(x.label for x in own): list(spec.term_indices[term])
            for own, term in zip(formula.terms, terms, strict=True)
        }
        names = [INTERCEPT, *(x.replace("[T.", "[") for x in names[1:])]
        return cls(formula, names, places, spec), np.asarray(matrix, float)

    def matrix(
        self, leaves: Mapping[str, Any], rows: int, changed: Mapping[str, Any] = {}
    ) -> np.ndarray:
        """The same columns on other rows. ``changed`` gives variables outright, by label."""
        keys, variables = _keys(self.formula), {}
        for label, x in self.formula.factors.items():
            own = changed[x.variable.label] if x.variable.label in changed else x.variable(leaves)
            if x.basis.startswith("C(") and own.dtype != object and (own == np.rint(own)).all():
                own = own.astype(int)
            variables[keys[label]] = own
        return np.asarray(_materialised(self.spec, variables, rows), float)

    def is_curved(self, column: int) -> bool:
        """Whether it is part of a polynomial or a spline, and so means nothing alone."""
        each = zip(self.formula.terms, self.terms.values(), strict=True)
        return any(x.basis[0] not in "@C" for term, own in each if column in own for x in term)

    def check_columns(self, matrix: np.ndarray, unit: str, spare: int) -> None:
        """Refuse more coefficients than the rows allow; then `check_rank`."""
        if len(matrix) < matrix.shape[1] + spare:
            raise InputError(
                f"{matrix.shape[1]} coefficients are too many for {len(matrix)} {unit}s. Use "
                "fewer terms, or fewer categories."
            )
        centred = matrix[:, 1:] - (means := matrix[:, 1:].mean(axis=0))
        self.check_rank(centred.T @ centred / len(matrix), means, unit)

    def check_rank(self, covariance: np.ndarray, means: np.ndarray, unit: str) -> None:
        """Refuse a column that others account for. Both arguments leave out the intercept."""
        spreads = np.sqrt(np.diag(covariance).clip(0))
        for k in np.flatnonzero(spreads <= 1e-10 * np.abs(means)):
            raise InputError(
                f"{self.names[k + 1]} is the same for all {unit}s, so it has no effect to "
                "estimate. Leave it out, or merge its rare categories."
            )
        correlation = covariance / np.outer(spreads, spreads)
        kept = independent(correlation)
        for k in sorted({*range(len(spreads))} - {*kept}):
            before = [x for x in kept if x < k]
            shares = np.linalg.solve(correlation[np.ix_(before, before)], correlation[before, k])
            others = [
                self.names[x + 1] for x, y in zip(before, shares, strict=True) if abs(y) > 1e-4
            ]
            raise InputError(
                f"{self.names[k + 1]} is collinear with {', '.join(others)}: on these {unit}s it "
                "can be worked out from them, so their effects cannot be told apart. Leave one out."
            )


def independent(gram: np.ndarray, least: Any = _DEPENDENT) -> list[int]:
    """The columns that keep more than ``least`` of their square after the earlier ones."""
    left, kept = np.array(gram, float), []
    for k, floor in enumerate(np.broadcast_to(least, len(left))):
        if left[k, k] > floor:
            kept.append(k)
            left -= np.outer(left[k], left[k]) / left[k, k]
    return kept


def offset_of(formula: Formula, leaves: Mapping[str, Any], unit: str) -> Any:
    """The sum of the offsets, or 0."""
    each = [finite(x, leaves, unit) for x in formula.offsets]
    if any(np.ndim(x) != 1 or x.dtype == object for x in each):
        raise InputError("An offset must be a number.")
    return sum(each, 0.0)


def complete(
    leaves: Mapping[str, Any], among: np.ndarray, report: Callable[[str, np.ndarray], None]
) -> np.ndarray:
    """Which of those rows have every value. ``report`` hears of each leaf that some lack."""
    kept = among.copy()
    for label, values in leaves.items():
        if (lacking := kept & ~is_known(values)).any():
            report(label, lacking)
            kept &= ~lacking
    return kept


def _keys(formula: Formula) -> dict[str, str]:
    return {label: f"_factor{k}_" for k, label in enumerate(formula.factors)}


def _materialised(terms: Any, variables: Mapping[str, Any], rows: int) -> Any:
    import pandas as pd

    def wrapped(x: Any) -> Any:
        if isinstance(x, pd.DataFrame):
            return {name: x[name].to_numpy() for name in x}
        return x if x.dtype.kind == "f" else pd.Series(x)

    context, data = {k: wrapped(x) for k, x in variables.items()}, pd.DataFrame(index=range(rows))
    try:
        with warnings.catch_warnings(action="ignore"):
            found = terms.get_model_matrix(
                data, context=context, output="numpy", na_action="ignore"
            )
    except MemoryError:
        raise
    except Exception as error:
        why = str(error.__cause__ or error).split("\n")[0]
        raise InputError(f"Cannot make the columns of this formula: {why}") from error
    if not np.isfinite(found).all():
        raise InputError("A curve in this formula has too few different values. Lower its degree.")
    return found


def listed(names: Sequence[str], chosen: np.ndarray) -> str:
    """The first few of the chosen names."""
    places = np.flatnonzero(chosen)
    return ", ".join(repr(names[k]) for k in places[:5]) + " and more" * (len(places) > 5)
