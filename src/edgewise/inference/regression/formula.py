"""A formula, taken apart into the data that it names and the code that it applies to them.

formulaic evaluates Python. So each name in the formula is replaced by a placeholder, and is then
only ever a key to look up. A column called ``log``, or ``__import__("os")``, is data like another.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from edgewise.errors import InputError, check_choice, described

ENDS = ("row", "column", "both", "same", "absdiff")
"""The functions that make a pair's value from its two nodes'."""
_BASES = ("poly", "cr", "cc", "cs", "bs", "C", "factor")
"""The functions that make several columns of one variable."""
_MODULES = ("np", "contr")
_FUNCTIONS: dict[str, Any] = {"abs": np.abs, "sqrt": np.sqrt, "log1p": np.log1p}
_FUNCTIONS |= {"min": np.minimum, "max": np.maximum}
_KNOWN = (*_FUNCTIONS, *ENDS, "log", "log2", "log10", "exp", "I", "center", "scale", "standardize")
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`""")


class Leaf(NamedTuple):
    """What the data supply: a name, or one of `ENDS` of an ``inner`` expression."""

    label: str
    end: str = ""
    inner: Expression | None = None


@dataclass(frozen=True, eq=False)
class Expression:
    """The user's own code, with a placeholder for each leaf."""

    label: str
    code: str
    leaves: Mapping[str, Leaf]
    state: dict[str, Any] = field(default_factory=dict)
    """What ``scale`` and its like learned from the first values that they saw."""

    @property
    def names(self) -> list[str]:
        """The names that it reads directly."""
        return [x.label for x in self.leaves.values() if not x.end]

    @property
    def is_plain(self) -> bool:
        """Whether it is a leaf and no more."""
        return self.code in self.leaves

    def __call__(self, values: Mapping[str, Any], *, afresh: bool = False) -> Any:
        """Its value, given that of each leaf by label."""
        from formulaic.transforms import TRANSFORMS
        from formulaic.utils.stateful_transforms import stateful_eval

        own = {key: values[leaf.label] for key, leaf in self.leaves.items()}
        if self.is_plain:
            return own[self.code]
        try:
            with np.errstate(all="ignore"):
                known, state = {**TRANSFORMS, **_FUNCTIONS, **own}, {} if afresh else self.state
                found = np.asarray(stateful_eval(self.code, known, None, state, None))
        except Exception as error:
            text = [x for x in self.leaves.values() if np.asarray(values[x.label]).dtype == object]
            why = f"{text[0].label} holds text" if text else f"{type(error).__name__}: {error}"
            raise InputError(f"Cannot work out {self.label} ({why}).") from error
        if not own or found.shape != (len(next(iter(own.values()))),):
            raise InputError(f"{self.label} must give one value for each row of the regression.")
        return found.astype(float if found.dtype.kind in "biuf" else object, copy=False)


class Factor(NamedTuple):
    """One variable of a term, and the ``basis`` that spreads it over columns; @ marks its place."""

    label: str
    variable: Expression
    basis: str = "@"


@dataclass(frozen=True, eq=False)
class Formula:
    """The left side, the terms in the order written, and any offsets."""

    text: str
    response: Expression
    terms: tuple[tuple[Factor, ...], ...]
    offsets: tuple[Expression, ...]

    @classmethod
    def of(cls, text: Any) -> Formula:
        """Parse it. Nothing is evaluated."""
        import formulaic

        if not isinstance(text, str) or text.count("~") < 1:
            raise InputError(
                "A formula is text with two sides, such as 'link ~ same(sex)'; got "
                f"{described(text)}."
            )
        source = _Source(text)
        try:
            parsed: Any = formulaic.Formula(source.code, _ordering="none")
            sides = [[list(term.factors) for term in side] for side in (parsed.lhs, parsed.rhs)]
        except Exception as error:
            why = "it needs one left side and one right side"
            if "|" in text:
                why = "it takes no random effects: nodes have theirs, and networks take clusters"
            elif "`.` operator" in str(error):
                why = "name each term in place of the dot"
            elif not isinstance(error, AttributeError):
                why = str(error).split("\n")[0].rstrip(".")
            raise InputError(f"Cannot read the formula {text!r}: {why}.") from error
        if len(sides[0]) != 1 or len(sides[0][0]) != 1:
            raise InputError("The left side of a formula is one thing, such as link or log(h2).")
        if ["1"] not in ([x.expr for x in term] for term in sides[1]):
            raise InputError("A regression always has an intercept. Leave out the 0 or the - 1.")
        terms, offsets = [], []
        for term in (x for x in sides[1] if [y.expr for y in x] != ["1"]):
            factors = tuple(_factor(x, source) for x in term)
            if factors[0].basis == "offset" and len(factors) == 1:
                offsets.append(factors[0].variable)
            elif any(x.basis == "offset" for x in factors):
                raise InputError("An offset is a term of its own, and takes no interaction.")
            else:
                terms.append(factors)
        response = _factor(sides[0][0][0], source)
        if response.basis != "@" or len(set(response.variable.names)) != 1:
            raise InputError(
                "The left side of a formula is one name, or a function of it, such as link, "
                f"strength or log(h2); got {response.label}."
            )
        return cls(text, response.variable, tuple(terms), tuple(offsets))

    @property
    def outcome(self) -> str:
        """The name on the left side."""
        return self.response.names[0]

    @property
    def factors(self) -> dict[str, Factor]:
        """Each factor once, by label."""
        return {x.label: x for term in self.terms for x in term}

    @property
    def leaves(self) -> dict[str, Leaf]:
        """All that the right side reads, by label."""
        each = (*(x.variable for x in self.factors.values()), *self.offsets)
        return {leaf.label: leaf for x in each for leaf in x.leaves.values()}

    def refuse_ends(self, rows: str) -> None:
        """For a regression whose rows are not pairs."""
        for leaf in self.leaves.values():
            if leaf.inner:
                raise InputError(
                    f"{leaf.label} describes a pair of nodes, but the rows here are {rows}. Write "
                    f"{leaf.inner.label} alone, or put link or weight on the left side."
                )


def _factor(factor: Any, source: _Source) -> Factor:
    if factor.eval_method.value == "literal":
        raise InputError(f"{factor.expr} is no term. For arithmetic, write such as I(2 * x).")
    if factor.eval_method.value == "lookup":
        name = source.quoted.get(factor.expr, factor.expr)
        return Factor(name, Expression(name, "_0", {"_0": Leaf(name)}))
    node: Any = ast.parse(factor.expr.strip(), mode="eval").body
    label = source.label(node)
    if not (name := _called(node)) or name not in (*_BASES, "offset") or not node.args:
        return Factor(label, source.expression(node))
    variable = source.expression(node.args[0])
    if name == "offset":
        return Factor(label, variable, name)
    rest = [ast.unparse(x) for x in (*node.args[1:], *node.keywords)]
    if name in ("cr", "cc", "cs") and all(x.arg != "constraints" for x in node.keywords):
        rest.append("constraints='center'")  # or its columns would sum to the intercept
    return Factor(
        label, variable, f"{'C' if name == 'factor' else name}({', '.join(['@', *rest])})"
    )


def _called(node: Any) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


class _Source:
    """A formula's text, and its ``code``, in which plain names stand in for those in backticks."""

    def __init__(self, text: str) -> None:
        self.text, self.quoted = text, dict[str, str]()
        self.code = _QUOTED.sub(self._unquoted, text)

    def _unquoted(self, found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        same = (key for key, name in self.quoted.items() if name == found[2])
        self.quoted[key := next(same, f"_quoted{len(self.quoted)}_")] = found[2]
        return key

    def label(self, node: ast.AST) -> str:
        """A syntax tree, spaced as its user wrote it."""
        code = re.sub(r"_quoted\d+_", lambda x: f"`{self.quoted[x[0]]}`", ast.unparse(node))
        letters = ("['\"]" if x in "'\"" else re.escape(x) for x in code if x != " ")
        written = re.search(r"\s*".join(letters), self.text)
        return written[0] if written else code

    def expression(self, node: Any, within: str = "") -> Expression:
        """A syntax tree, with its leaves taken out."""
        label, leaves = self.label(node), dict[str, Leaf]()

        def placeholder(leaf: Leaf) -> ast.AST:
            same = (key for key, x in leaves.items() if x.label == leaf.label)
            leaves[key := next(same, f"_{len(leaves)}")] = leaf
            return ast.Name(key)

        def replaced(node: Any) -> Any:
            code = ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""
            if re.fullmatch(r"[\w.]+", code):  # R's names have dots
                module = "." in code and code.partition(".")[0] in _MODULES
                return node if module else placeholder(Leaf(self.quoted.get(code, code)))
            if (name := _called(node)) in ENDS:
                if within or len(node.args) != 1 or node.keywords:
                    raise InputError(f"{within or name}() takes one attribute of the nodes.")
                return placeholder(
                    Leaf(self.label(node), name, self.expression(node.args[0], name))
                )
            if name in (*_BASES, "offset"):
                raise InputError(f"{name}() must stand outermost in its term; got {label}.")
            if name:
                check_choice("function", name, _KNOWN)
            for key, value in ast.iter_fields(node):
                if key == "func" and isinstance(value, ast.Attribute):
                    if ast.unparse(value).partition(".")[0] not in _MODULES:
                        value.value = replaced(value.value)
                elif isinstance(value, list):
                    setattr(node, key, [replaced(x) if x else x for x in value])
                elif isinstance(value, ast.AST) and key != "func":
                    setattr(node, key, replaced(value))
            return node

        return Expression(label, ast.unparse(replaced(node)), leaves)
