"""The steps of the methods that say what was measured, and at which effort."""

from __future__ import annotations

from edgewise.measures.catalogue import Index
from edgewise.measures.links import is_signed
from edgewise.methods import Step, step
from edgewise.network import Network
from edgewise.resampling.effort import CommonEffort
from edgewise.resampling.statistics import Statistics

_DEFINITIONS = {
    "nodf": "Nestedness is NODF ({ALMEIDA_NETO}).",
    "h2": "Specialisation is H2\u2032 ({BLUETHGEN}).",
}
_MODULARITIES = {
    "bipartite": "bipartite modularity ({BARBER})",
    "undirected": "modularity ({NEWMAN_GIRVAN})",
    "directed": "directed modularity ({LEICHT})",
    "signed": "modularity for signed weights ({RUBINOV})",
}
_THINNED = {
    "visit": "random subsamples of single visits",
    "time": "evenly spread windows of time",
}


def on_modules(net: Network, binary: bool = False, terms: list[str] | None = None) -> Step:
    """How the modules were found."""
    signed = is_signed(net) and not binary
    index = _MODULARITIES["signed" if signed else net.kind]
    weights = " on the weights" * (not (binary or signed or net.is_binary))
    said = f"Modules were found by maximising the {index}{weights}"
    return step(said + ", with the Leiden algorithm ({TRAAG}).", terms, "definition")


def defined(statistics: Statistics, net: Network) -> list[Step]:
    """Whether the weights were dropped, and the sources of the main indices."""
    found = [step("Only the presence of links was used.")] * (
        statistics.binary and not net.is_binary
    )
    each = zip(statistics.names, statistics.items, strict=True)
    for name in (name for name, item in each if isinstance(item, Index)):
        if name in _DEFINITIONS:
            found.append(step(_DEFINITIONS[name], [name], "definition"))
        elif name == "modularity":
            found.append(on_modules(net, statistics.binary, [name]))
    return found


def subsamples(unit: str) -> str:
    """What a mean at a lower effort is taken over."""
    return _THINNED.get(unit, f"subsets of whole {unit}s")


def at_effort(efforts: CommonEffort | None, levelled: bool, terms: list[str] | None = None) -> Step:
    """Whether networks were thinned to one effort, and how."""
    if efforts is None:
        return step("The networks were compared as observed.", terms)
    unit, least, most = efforts.unit, int(efforts.least), int(max(efforts.efforts))
    had = f"The networks had from {{least:,}} to {{most:# {unit}}}, and were compared "
    if least == most:
        said = f"Each network had {{least:# {unit}}}, so none was thinned."
    elif not levelled:
        said = had + "as observed."
    else:
        said = (
            had
            + "in {terms} " * bool(terms)
            + f"at {{least:# {unit}}}, by the mean over {subsamples(unit)}"
        )
        bursts = any(x.rival_thinnings(least) for x in efforts.units if x.effort > least)
        said += "; intervals and tests also allow for visits lost in bursts" * bursts + "."
    return step(said, terms, least=least, most=most)
