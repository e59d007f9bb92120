"""Error bars for networks.

Each public name is imported on first use, so ``import edgewise`` loads no numerical library.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "Network": "network",
    "read": "io.reading",
    "read_many": "io.many",
    "write": "io.writing",
    "kernel": "ustats.kernels",
    "estimate": "inference.estimation",
    "summary": "inference.estimation",
    "plan": "inference.estimation",
    "compare_motifs": "inference.comparison",
    "motifs": "inference.census",
    "positions": "inference.census",
    "compare": "inference.comparison",
    "compare_groups": "inference.groups",
    "null_test": "inference.nulls",
    "exchangeability_test": "inference.exchangeability",
    "replicate": "inference.replication",
    "BEDD": "models.bipartite",
    "BipartiteGraphon": "models.bipartite",
    "LatentBlockModel": "models.bipartite",
    "Mixture": "models.shared_effect",
    "growth_size": "models.bipartite",
    "dask_executor": "workers",
    "EdgeChain": "models.edge_chain",
    "CompositeSBM": "models.composite_sbm",
    "CompositeGraphon": "models.composite_graphon",
    "cluster": "fit.clustering",
    "misclustered": "fit.misclustering",
    "fit_blocks": "fit.blocks",
    "fit_graphon": "fit.graphon",
    "fit_dependence": "fit.dependence",
    "fit_tail": "fit.tail",
    "fit_bedd": "fit.bedd",
    "plot": "report.plots",
    "save_plot": "report.plots",
    "write_report": "report.page",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgewise' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"edgewise.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
