"""Contractions on dense arrays: BLAS, and bit sets for four-cycles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

import numpy as np

from edgewise.parallel import chunked_map, spans
from edgewise.ustats import conditioning
from edgewise.ustats import expressions as ex
from edgewise.ustats.executor import Executor
from edgewise.ustats.expressions import Node

STREAM_CELLS = 2**18
"""Above this size, matrix-vector products read the weights in blocks and copy nothing whole."""
_BLOCK_CELLS = 2**15
_BLOCKS_A_PIECE = 16


def is_link_product(node: Node) -> bool:
    """Whether ``node`` is a power of the weights times a vector."""
    return node.op == "apply" and node.args[0].op == "link"


class DenseExecutor(Executor):
    """``weights`` has a zero diagonal if one-mode. It is None inside a conditioned sum."""

    def __init__(
        self, weights: Any, sizes: Mapping[str, int], small: str, dtype: type, bits: bool = False
    ) -> None:
        super().__init__(sizes, small, dtype)
        self.weights, self.bits = weights, bits

    def matrix(self, node: Node) -> np.ndarray:
        if node.op == "link":
            power, direction = node.detail
            weights = self.weights.T if direction < 0 else self.weights
            return np.ascontiguousarray(self.powers(weights, power))
        if node.op == "times":
            return self._times(node)
        left, middle, right = ex.halves(node, self.small)
        if middle.op == "ones":
            return self.value(left) @ self.value(right)
        return (self.value(left) * self.value(middle)) @ self.value(right)

    def condition(self, cores: list[Node]) -> None:
        conditioning.condition(self, cores, self._inner, sparse_output=False)

    def _inner(self, sizes: Mapping[str, int]) -> DenseExecutor:
        return DenseExecutor(None, sizes, self.small, self.dtype)

    def prepare(self, nodes: Iterable[Node]) -> None:
        nodes = list(nodes)
        if self.weights.size > STREAM_CELLS:
            for _, level in groupby(sorted(filter(is_link_product, nodes), key=_round), _round):
                self._stream(list(level))
        super().prepare(nodes)

    def _stream(self, products: list[Node]) -> None:
        """All these matrix-vector products in one pass over the weights."""
        groups: dict[tuple[int, bool], list[Node]] = {}
        for node in products:
            power, direction = node.args[0].detail
            groups.setdefault((power, direction < 0), []).append(node)
        vectors = {key: np.array([self.value(x.args[1]) for x in g]) for key, g in groups.items()}
        m, n = self.weights.shape
        height = max(1, _BLOCK_CELLS // n)

        def piece(span: tuple[int, int]) -> dict[tuple[int, bool], Any]:
            found: dict[tuple[int, bool], Any] = {key: 0 if key[1] else [] for key in groups}
            for start in range(*span, height):
                rows = slice(start, min(start + height, span[1]))
                raised = self._raised(self.weights[rows], {power for power, _ in groups})
                for key, stacked in vectors.items():
                    if key[1]:
                        found[key] += stacked[:, rows] @ raised[key[0]]
                    else:
                        found[key].append(raised[key[0]] @ stacked.T)
            return found

        pieces = chunked_map(piece, spans(m, max(height * _BLOCKS_A_PIECE, m // 16)))
        for key, group in groups.items():
            if key[1]:
                results: Any = sum(found[key] for found in pieces)
            else:
                results = np.concatenate([x for found in pieces for x in found[key]]).T.copy()
            self.known.update(zip(group, results, strict=True))

    def _raised(self, block: np.ndarray, powers: set[int]) -> dict[int, np.ndarray]:
        raised = {power: self.powers(block, power) for power in {min(k, 1) for k in powers}}
        for power in range(2, max(powers) + 1):
            raised[power] = raised[power - 1] * raised[1]
        return raised

    def _apply(self, node: Node) -> np.ndarray:
        if self.bits and ex.counts_four_cycles(node):
            from edgewise.ustats.bitsets import closed_four_walks

            weights = self.weights.T if node.sides[0] == "c" else self.weights
            return closed_four_walks(weights).astype(self.dtype)
        matrix, vector = node.args
        if matrix.op == "times" and vector.op == "ones":
            first, last = ex.times(*matrix.args[:-1]), matrix.args[-1]
            return np.einsum("ij,ij->i", self.value(first), self.value(last))
        return super()._apply(node)


def _round(node: Node) -> int:
    """How many passes over the weights must come before this product."""
    return is_link_product(node) + max(map(_round, node.args), default=0)
