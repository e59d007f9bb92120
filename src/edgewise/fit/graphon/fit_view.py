"""The plot of `fit_graphon`."""

import edgewise as ew
from edgewise.declaration import Declaration, Plots


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import matrices

    return {ew.GraphonFit: Plots({"matrix": matrices.graphon})}


DECLARATION = Declaration(plots=_plots)
