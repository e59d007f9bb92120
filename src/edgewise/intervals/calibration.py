"""Every constant that the default interval depends on, with its reason.

docs/methods/intervals.md states them too. After changing one, rerun studies/calibration.py and
studies/real_networks.py.
"""

import math

LEVEL = 0.95
"""The skew term and the allowances are sized for this level, and scale with the t quantile."""

LEAST_DF = 8.0
"""Satterthwaite's df falls to 2 when one node dominates, which the skew term already allows for."""
LEAST_DF_OF_DIFFERENCE = 3.0
"""The cell term lowers the df further, but not below this: there the t quantile takes off."""

MOST_SKEW = 1.0
"""The Edgeworth term is an expansion, and fails once it is as large as the half-width itself."""
SHORTENING = 0.5
"""The share of that term by which the other limit comes in. The sample's skew is noisy, and in
full it costs 2 points of coverage on average."""

KNEE = 1.7
"""Past this many units of the log scale, a limit grows in a line and no longer exponentially.
Errors that large come from a single node, and the delta method behind the scale overstates them."""

UNSEEN_COPIES = 3
"""How many of the strongest nodes are tried as the pattern of the unseen one. The very strongest
may have all its weight on one partner, and then says nothing of a product of two links."""
UNSEEN_TAIL = 2.25
"""In a Pareto tail of index 1 / H, a node above the largest total lies within exp(2.25 H) times
that total with probability 1 - exp(-2.25), or 89%."""
UNSEEN_ERRORS = 2.0
"""Binomial standard errors added to the largest degree. In a sparse sample a hub shows few of its
links, and the tail looks lighter than it is."""

UNSEEN_EVENTS = -math.log((1 - LEVEL) / 2)
"""The upper limit of a Poisson mean when nothing was counted."""

LINEAR_CELLS = 2**17
"""Above this many cells, a small kernel's cell term is linearised, which needs no dense matrix."""
SPARSE_DENSITY = 0.05
"""Up to this density, the part of a linearised cell term that lies off the links is slight."""
EXACT_CELLS_BIPARTITE = {(2, 2): 2**20, (2, 3): 2**19, (2, 4): 2**18, (3, 3): 2**14}
EXACT_CELLS_ONE_MODE = {3: 2**20, 4: 2**17, 5: 2**14, 6: 2**12}
"""By the kernel's nodes, the most cells for an exact cell term: each is about equal work."""
DENSE_CELLS = 2**22
"""Exact cell terms hold the network dense, so no matrix of the same call may have more cells."""
CURVATURE_NODES, CURVATURE_CELLS, CURVATURE_CELLS_SIX = 256, 2**16, 2**12
"""The most nodes on a side, and cells (for kernels of up to five nodes, and of six), at which two
nodes of one side are left out. Beyond them the curvature matters little and costs much."""

SUBSET_WORK, MOST_SUBSETS, FEWEST_SUBSETS = 1_500_000, 1000, 50
"""A function is called on as many subsets as hold this many records and nodes in all, within these
limits. Random groups move a standard error by about 1 / sqrt(2 x their number)."""
LARGE = 50_000
"""With more records and nodes than this, there are half as many as the fewest."""
LEAST_PLANE, PLANE_SUBSETS = 11, 250
"""Links go at most an eleventh at a time where that can be afforded, since halves understate a
variance. An index with ties does not add up over links, so a small plane is repeated."""
FEWEST_SURVEYS, FEWEST_LINKS = 3, 10
"""Two surveys leave one degree of freedom, and a tenth of fewer links is mostly no link at all."""
BLOCKS, BLOCK_MEMORIES = (4, 20), 6
"""A series is cut into so many blocks, each this many times as long as its memory if it can be. The
jackknife then misses under a tenth of a correlation's variance."""
WEATHER = 0.1
"""The relative spread of a whole web's visits between repeats. It moves all links together, so no
table of counts shows it; with none, `links` fell short of 90% coverage on simulated webs."""
BURST_CONCENTRATIONS = 1.0, 4.0
"""Less effort takes a beta-distributed share of a species' visits, and then of each link's. These
are the two laws' a + b, where infinity would be independent visits. Like `BURST_THETAS`, they were
chosen on three studies and checked on two others, in studies/real_sites.py."""
BURST_THETAS = 0.4, 1.5
"""A link's visits split into bursts by Ewens's law: at its parameter's low end, and typically.
Two visits are one burst with the chance 1 / (1 + theta)."""
SPARE_DF = 0.5
"""The jackknife overstates a variance (Efron and Stein), which pays for half a degree of freedom.
Without it, intervals from four surveys are over 1.5 times too wide."""
MOST_UNDEFINED = 0.2
"""A statistic that is undefined on more of the subsets than this share gets no interval."""
THINNINGS = 400
"""The most draws for the mean at a lower effort, which then lies within a twentieth of their
spread."""
