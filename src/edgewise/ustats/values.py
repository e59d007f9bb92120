"""Point estimates alone, for resampling."""

from collections.abc import Sequence

import numpy as np

from edgewise.network import Network
from edgewise.ustats.kernels import Statistic
from edgewise.ustats.means import Means


def point_values(net: Network, statistics: Sequence[Statistic], binary: bool = False) -> np.ndarray:
    """The value of each statistic, or NaN where it is undefined."""
    with np.errstate(all="ignore"):
        means = Means(net, statistics, binary=binary, leave_out=0)
        with means.plan.threads():
            means.run()
        defined = set(means.statistics)
        values = np.array([s.value(means.of) if s in defined else np.nan for s in statistics])
    return np.where(np.isfinite(values), values, np.nan)
