"""The modules of a network: how strong they are, and how firmly each node belongs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from edgewise.analysis import analysis
from edgewise.budget import MOST_SECONDS, budget, spend
from edgewise.errors import InputError, check_draws, check_seconds
from edgewise.fit.partition import Labelled
from edgewise.inference.definitions import on_modules
from edgewise.inference.estimates import with_links
from edgewise.inference.nulls import NullTest, null_test
from edgewise.inference.p_values import is_borderline
from edgewise.measures.modules import best_partition, find_modules, search_seconds
from edgewise.methods import Step, step
from edgewise.network import Network
from edgewise.notes import Note, on_command_line, option
from edgewise.parallel import ANALYSIS_SEED, Seed, fixed_seed
from edgewise.resampling.leaving_out import left_out
from edgewise.resampling.nulls import check_null
from edgewise.resampling.units import units_of
from edgewise.results import Row, row, some

_DRAWS_BY_LINKS = ((500, 999, 999), (1_500, 199, 999), (5_000, 99, 999), (200_000, 99, 99))
"""Up to so many links, the draws; and how many if those leave the verdict open."""


@dataclass(frozen=True, repr=False, eq=False)
class Modules(Labelled):
    """The partition of greatest modularity. Its test and ``firmness`` are computed on first use.

    Attributes
    ----------
    labels
        Each node's module, from 0 by falling size, or -1 if it has no link. If bipartite: rows,
        then columns, and a module holds both.
    k, modularity
        The number of modules, and their modularity.
    """

    labels: np.ndarray
    k: int
    modularity: float
    network: Network
    _options: dict[str, Any] = field(repr=False)
    _most: int = 0
    _notes: tuple[Note, ...] = ()
    _test: NullTest | None = None

    @cached_property
    def _tested(self) -> NullTest | Note:
        if self._test is not None:
            return self._test
        untested = "Modularity was not tested against a null"
        if not self._options["n"]:
            return Note("untested", f"{untested}; {{n}} sets the number of draws.", n=option("n"))
        try:
            test: Any = partial(
                null_test, statistic="modularity", alternative="greater", **self._options
            )
            found, first = test(), self._options["n"]
            return (
                test(n=self._most)
                if self._most > first and is_borderline(found.p_value, first)
                else found
            )
        except InputError as why:
            return Note("untested", f"{untested}. {{why}}", why=str(why))

    @property
    def test(self) -> NullTest | None:
        """The one-sided test of the modularity against the null; None if none was made."""
        return None if isinstance(self._tested, Note) else self._tested

    @property
    def z_score(self) -> float:
        """The modularity in standard deviations above the null's mean."""
        return self.test.effect_size if self.test else math.nan

    @property
    def p_value(self) -> float:
        """The chance of such a modularity under the null."""
        return self.test.p_value if self.test else math.nan

    @property
    def p_independent(self) -> float | None:
        """For counts that may hold bursts, the p-value if each were independent."""
        return self.test.p_independent if self.test else None

    @cached_property
    def firmness(self) -> np.ndarray:
        """For each node, the share of leave-outs that keep it with half of its module or more.

        Surveys or links are left out where the network tells its effort, and nodes otherwise.
        Each is searched afresh. It is NaN for a node that no leave-out holds.
        """
        units = units_of(self.network)
        with budget(self._options["max_seconds"]):
            spend(units.calls * search_seconds(self.network))
        stays = [x.values for x in left_out(units, partial(_stays, self.labels))]
        every = np.ma.masked_invalid(np.vstack([np.full(len(self.labels), np.nan), *stays]))
        shares = np.ma.filled(every.mean(axis=0), np.nan)
        shares.flags.writeable = False
        return shares

    @property
    def notes(self) -> tuple[Note, ...]:
        """The modules' sizes; and what the null was, or why there was no test."""
        sizes = some([str(x) for x in np.bincount(self.labels[self.labels >= 0])], 20)
        where = "--labels" if on_command_line() else ".labels"
        template = "Found {k:# module}, of {sizes} nodes: see {where}."
        notes = [*self._notes, Note("module_sizes", template, k=self.k, sizes=sizes, where=where)]
        if alone := int(np.count_nonzero(self.labels < 0)):
            template = "Module -1 stands for none: {nodes:# node} had no link."
            notes.append(Note("no_module", template, nodes=alone))
        if isinstance(self._tested, Note):
            return (*notes, self._tested)
        said = "Any random network has modules, so read the p-value before the partition."
        return tuple(dict.fromkeys((*notes, *self._tested.notes, Note("chance_modules", said))))

    def steps(self) -> tuple[Step, ...]:
        untested = [step("The modularity was not tested against a null model.")]
        return (*self._steps, *(self.test.steps() if self.test else untested))

    def with_test(self, test: NullTest) -> Self:
        """The same modules, with this test of their modularity."""
        return replace(self, _test=test)

    def with_notes(self, notes: Iterable[Note]) -> Self:
        return replace(self, _notes=(*notes, *self._notes))

    def rows(self) -> list[Row]:
        if self.test is None:
            return [row("modularity", self.modularity, method="no test", modules=self.k)]
        more = {"null_mean": self.test.null_mean, "z_score": self.z_score, "modules": self.k}
        more |= self.test.beside()
        return [
            row(
                "modularity", self.modularity, p_value=self.p_value, method=self.test.method, **more
            )
        ]


def _stays(labels: np.ndarray, part: Network, nodes: np.ndarray) -> np.ndarray:
    """For each node of the whole, whether it is still with its module; NaN if it is not there."""
    found = np.full(len(labels), np.nan)
    if part.n_links:
        new = find_modules(part)[0]
        nodes, new = nodes[new >= 0], new[new >= 0]
        old = labels[nodes]
        together = sparse.csr_array((np.ones(len(old)), (old, new)))[old, new] - 1
        found[nodes] = 2 * together >= np.bincount(old)[old] - 1
    return found


@analysis
def modules(
    data: Any,
    null: Any = None,
    *,
    n: int | None = None,
    kind: str | None = None,
    binary: bool = False,
    rng: Seed = ANALYSIS_SEED,
    executor: Executor | None = None,
    max_seconds: float = MOST_SECONDS,
) -> Modules:
    """Split a network into the modules that keep the most weight within them.

    That is Barber's weighted modularity if bipartite, and otherwise Newman's. The partition does
    not depend on the order of the nodes, nor on ``rng``.

    Parameters
    ----------
    null, n
        As in `null_test`. By default there are 999 draws up to 500 links. Up to 5,000, 199 or
        99 come first, and 999 only if those leave the verdict open. There are 99 up to 200,000
        links, and none beyond; 0 makes no test.
    binary
        Use presence in place of the weights.

    Returns
    -------
    Modules
        Its ``labels``, ``k`` and ``modularity``, and the test's ``z_score`` and ``p_value``.

    References
    ----------
    Barber (2007), "Modularity and community detection in bipartite networks". Traag, Waltman and
    van Eck (2019), "From Louvain to Leiden: guaranteeing well-connected communities".

    Examples
    --------
    >>> found = modules(np.kron(np.eye(2), np.full((3, 4), 2)), n=99)
    >>> found.k, found.modularity, found.p_value
    (2, 0.5, 0.01)
    """
    given = with_links(Network(data, kind), None)
    net = Network(given, binary=True) if binary else given
    most = 0
    if n is None:
        n, most = next((x[1:] for x in _DRAWS_BY_LINKS if net.n_links <= x[0]), (0, 0))
    options = {"null": check_null(null, net.kind), "n": check_draws(n, 0), "rng": fixed_seed(rng)}
    options |= {"executor": executor, "max_seconds": check_seconds(max_seconds)}
    options |= {"data": given, "binary": binary}
    spend(search_seconds(net))
    labels, modularity = best_partition(net)
    found = Modules(labels, int(labels.max()) + 1, modularity, net, options, most)
    return found.with_steps(on_modules(given, binary))
