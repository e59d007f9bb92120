"""The one numba decorator. Only files of compiled loops import it, and those load on use."""

from collections.abc import Callable
from typing import Any

import numba


def jit(function: Callable[..., Any], **more: Any) -> Callable[..., Any]:
    """Compile on first call, release the GIL, and cache on disk where a folder is writable.

    The cache does not see a change in another file, so a compiled function calls only compiled
    functions of its own file.
    """
    options = {"nogil": True, "error_model": "numpy", **more}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder to cache in
        return numba.njit(**options)(function)


def jit_reordering(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jit`, free to add floats in another order, which lets it use vector instructions."""
    return jit(function, fastmath={"reassoc", "contract"})
