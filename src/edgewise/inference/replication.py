"""Simulation studies: one function on many samples of a model."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, TypeVar

from edgewise.analysis import with_workers
from edgewise.errors import InputError, described
from edgewise.models.base import Model
from edgewise.network import Network
from edgewise.parallel import Seed, repeat

R = TypeVar("R")


@with_workers
def replicate(
    model: Model,
    size: Any,
    func: Callable[[Network], R],
    n: int = 1000,
    rng: Seed = None,
    executor: Executor | None = None,
) -> list[R]:
    """``func`` of each of ``n`` independent samples of ``model``.

    One seed gives one list, whatever runs the work, and a larger ``n`` only extends it.

    Parameters
    ----------
    model, size
        Each sample is ``model.sample(size)``.
    func
        A function of a Network. It may run in another process, so it must return what it finds
        rather than store it.
    executor
        Any ``concurrent.futures`` executor, or a Dask client. By default short work runs in this
        process and long work on all cores.

    Returns
    -------
    list
        What ``func`` returned on each sample.

    Examples
    --------
    >>> from edgewise import LatentBlockModel
    >>> replicate(LatentBlockModel([[1.0]]), (2, 3), lambda net: net.n_links, n=3)
    [6, 6, 6]
    """
    if isinstance(model, type) or not hasattr(model, "sample"):
        raise InputError(
            f"model must be a model such as BEDD(2, 2), or a fit's .model; got {described(model)}."
        )
    if not callable(func):
        raise InputError(
            "func must be a function of a network, such as "
            f"lambda net: edgewise.estimate(net, 'density'); got {described(func)}."
        )
    return repeat(
        lambda stream: func(model.sample(size, rng=stream)),
        n,
        rng,
        executor=executor,
        label="Replications",
    )
