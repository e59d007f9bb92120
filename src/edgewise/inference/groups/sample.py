"""The networks of a study and its design, from the arguments that all tests of groups share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgewise.analysis import shared_notes, with_reading_notes
from edgewise.errors import InputError
from edgewise.inference.groups.covariates import covariates_of
from edgewise.inference.groups.design import FEW_CLUSTERS, Study, clusters_of
from edgewise.inference.groups.labels import labels_of, numbers_in
from edgewise.inference.groups.linear import GroupModel
from edgewise.network import Network, as_network
from edgewise.notes import Note, option

ANY = "any difference"


@dataclass(frozen=True)
class Cohort:
    """The networks by name, with their labels. ``warnings`` belong above a result's table."""

    networks: dict[Any, Network]
    groups: tuple[str, ...]
    clusters: tuple[str, ...] | None
    study: Study
    variable: str
    """What a slope is taken over."""
    warnings: tuple[Note, ...]
    notes: tuple[Note, ...]

    @classmethod
    def of(
        cls,
        nets: Any,
        groups: Any,
        clusters: Any,
        pairs: Any,
        covariates: Any,
        slope: bool | None,
        kind: str | None,
    ) -> Cohort:
        """Read the arguments, and refuse a design that allows no test."""
        networks, read = networks_of(nets, kind)
        keys = list(networks)
        labels = labels_of(groups, "groups", nets, keys)
        partners = None if pairs is None else labels_of(pairs, "pairs", nets, keys)
        adjusting = covariates_of(covariates, nets, keys)
        sites = None if clusters is None else clusters_of(clusters, nets, keys, labels)
        study = replace(Study.of(labels, sites, partners, slope), covariates=adjusting)
        variable = groups if isinstance(groups, str) else str(getattr(groups, "name", None) or "")
        if clusters is None:
            explained = [variable, *(x.name for x in adjusting)]
            clusters_of(None, nets, keys, labels, partners, explained, study.numbers is not None)
        unread = getattr(nets, "failures", ())
        notes = [Note("unread", "Left out {name!r}, which was not read.", name=x) for x in unread]
        notes += [*shared_notes(read), *_check(study, slope)]
        warnings = _few_clusters(study, clusters)
        return cls(networks, labels, sites, study, variable, warnings, tuple(notes))

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each network."""
        return tuple(map(str, self.networks))

    @property
    def kind(self) -> str:
        """The kind that the networks share."""
        return next(iter(self.networks.values())).kind

    def contrast(self, pair: tuple[int, int] | None = None) -> str:
        """The name of the study's own test, or of that of two groups."""
        levels = self.study.levels
        if self.study.numbers is not None:
            return f"slope on {self.variable}" if self.variable else "slope"
        if pair is None and len(levels) > 2:
            return ANY
        return " - ".join(levels[k] for k in pair or (0, 1))

    def method(self, exact: bool) -> str:
        """How the p-values were found."""
        scheme = "Freedman-Lane permutation" if self.study.covariates else "permutation"
        return f"{'exact ' * (exact and not self.study.covariates)}{scheme} by {self.study.unit}"

    def left_out(self, term: str, values: np.ndarray) -> list[Note]:
        """Notes on the networks that take no part, or only a share."""
        study, names, undefined = self.study, self.names, ~np.isfinite(values)
        alone = ~study.usable(values, list(range(len(study.levels)))) & ~undefined
        notes = []
        for mask, why in ((undefined, f"on which {term} is undefined"), (alone, "with no partner")):
            if out := [names[at] for at in np.flatnonzero(mask)]:
                template = "Left out {count:# network} {why}: {names}."
                notes.append(Note("left_out", template, count=len(out), why=why, names=some(out)))
        if study.unit != "network":
            template = "Each {unit} counts once, however many networks it holds."
            notes.append(Note("unit", template, unit=study.unit))
        return notes


def some(names: list[str]) -> str:
    """The first few names, for a note."""
    return ", ".join(map(repr, names[:5])) + (", ..." if names[5:] else "")


def networks_of(nets: Any, kind: str | None) -> tuple[dict[Any, Network], dict[str, list[Note]]]:
    """The networks, and the notes from reading each that a result must repeat."""
    if isinstance(nets, str) or not isinstance(nets, Iterable):
        raise InputError("nets must be a list or a dict of networks; for files, use read_many.")
    networks, notes = {}, {}
    for key, data in nets.items() if isinstance(nets, Mapping) else enumerate(nets):
        try:
            read, notes[str(key)] = with_reading_notes(data, kind)
            networks[key] = as_network(read, kind)
        except InputError as error:
            raise InputError(f"Network {key!r}: {error}") from error
    examples = {net.kind: key for key, net in networks.items()}
    if not examples:
        raise InputError("There are no networks to compare.")
    if len(examples) > 1:
        kinds = ", ".join(f"{key!r} is {kind}" for kind, key in examples.items())
        raise InputError(f"The networks must be of one kind, but {kinds}. Give {option('kind')}.")
    return networks, notes


def _check(study: Study, slope: bool | None) -> list[Note]:
    """Refuse a design that allows no test, and say how the others were read."""
    notes = []
    if study.numbers is None:
        replicated = np.isin(range(len(study.levels)), study.groups[study.testable()])
        if replicated.sum() < 2:
            every = study.table(np.zeros(len(study.groups)), list(range(len(study.levels))))
            least = study.levels[int(np.argmin(np.isfinite(every).sum(axis=0) >= 2))]
            unit = study.unit if study.pairs is None else f"{study.unit} with a partner"
            raise InputError(
                f"Group {least!r} has no more than one {unit}, so its effect cannot be told from "
                "chance. Each group needs at least two. For two single networks, use compare."
            )
        if slope is None and len(study.levels) > 2 and numbers_in(study.levels) is not None:
            template = (
                "The numbers in groups were taken as the labels of {groups} groups. For a trend "
                f"along them, give {option('slope', True)}."
            )
            notes.append(Note("numbers_as_labels", template, groups=len(study.levels)))
    elif slope is None:
        template = (
            "groups holds {numbers} different numbers, so the estimate is a slope: the change for "
            f"each step of 1. If they label groups, give {option('slope', False)}."
        )
        notes.append(Note("slope", template, numbers=len(study.levels)))
    if study.is_plain:
        return notes
    model = GroupModel(study)
    if study.numbers is not None and not model.slots.single.all():
        template = "Where a {unit} holds several numbers, the slope is taken within it."
        notes.append(Note("slope_within", template, unit=study.unit))
    if used := [x.describe() for x in study.covariates if x.name not in model.idle]:
        notes.append(Note("covariates", "Adjusted for {names}.", names=", ".join(used)))
    template = (
        "The covariate {name!r} changes nothing: it is constant, or the pairs, clusters or other "
        "covariates already account for it."
    )
    return notes + [Note("idle_covariate", template, name=name) for name in model.idle]


def _few_clusters(study: Study, given: Any) -> tuple[Note, ...]:
    """A trait such as sex, given as clusters, cuts across the groups and leaves few units."""
    if study.unit != "cluster" or study.pairs is not None:
        return ()
    count, total = int(study.units.max()) + 1, len(study.units)
    units = study.slots(np.ones(total, bool))[1]
    if count > FEW_CLUSTERS or np.bincount(units).min() < 2 or total < 4 * count:
        return ()
    template = (
        "These clusters leave {units} independent units of the {networks:,} networks. If they "
        "are a "
        "trait to adjust for, such as sex, and not sites or subjects, {meant} is meant, in place "
        "of clusters."
    )
    meant = option("covariates", given if isinstance(given, str) else "COLUMN")
    return (Note("few_clusters", template, units=count, networks=total, meant=meant),)
