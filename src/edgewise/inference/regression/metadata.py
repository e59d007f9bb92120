"""The variables of a regression of networks, from whatever form the metadata are given in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from edgewise.analysis import shared_notes, typed
from edgewise.errors import InputError, check_choice, described
from edgewise.inference.groups.labels import columns_in
from edgewise.inference.groups.sample import networks_of
from edgewise.inference.regression.design import as_variable
from edgewise.io.many import Networks
from edgewise.io.metadata import join_metadata
from edgewise.io.reading import side_table
from edgewise.network import holds_several
from edgewise.notes import Note, option
from edgewise.tables.frames import is_frame


def with_metadata(data: Any, metadata: Any, kind: str | None) -> Networks:
    """The networks by name, with their own metadata and those given, and the notes to repeat."""
    networks, read = networks_of(data, kind)
    nets, unread = Networks(networks), getattr(data, "failures", ())
    nets.notes += shared_notes(read)
    nets.notes += [Note("unread", "Left out {name!r}, which was not read.", name=x) for x in unread]
    nets.metadata = {key: dict(getattr(data, "metadata", {}).get(key, {})) for key in nets}
    if hasattr(metadata, "iloc") and not holds_several(data):
        metadata = {name: list(column) for name, column in metadata.items()}
    elif hasattr(metadata, "iloc") and metadata.index.is_unique and {*nets} <= {*metadata.index}:
        metadata = metadata.to_dict("index")
    if isinstance(metadata, Mapping):
        for key, record in _records(metadata, list(nets)).items():
            nets.metadata[key] |= {str(name): x for name, x in record.items()}
    elif is_frame(metadata) or isinstance(metadata, str) or hasattr(metadata, "__fspath__"):
        table, named = side_table(metadata), {str(key): x for key, x in nets.metadata.items()}
        nets.notes += join_metadata(named, table) if table else []
        nets.metadata = {key: named[str(key)] for key in nets}
    elif metadata is not None:
        raise InputError(f"metadata must be a data frame or a dict; got {described(metadata)}.")
    return nets


def _records(metadata: Mapping[Any, Any], keys: list[Any]) -> dict[Any, Mapping[Any, Any]]:
    """From a record for each network, or from a column for each name."""
    own = {key: metadata[key] for key in keys if key in metadata}
    if own and all(isinstance(x, Mapping) for x in own.values()):
        return own
    columns = {}
    for name, given in metadata.items():
        keyed = isinstance(given, Mapping) or (hasattr(given, "iloc") and {*keys} <= {*given.index})
        listed = isinstance(given, Iterable) and not isinstance(given, str)
        columns[name] = [given.get(key) for key in keys] if keyed else list(given) if listed else []
        if len(columns[name]) != len(keys):
            raise InputError(
                f"The metadata {name!r} need a value for each of {len(keys)} networks."
            )
    return {key: {name: x[at] for name, x in columns.items()} for at, key in enumerate(keys)}


def variable(nets: Networks, name: str) -> np.ndarray:
    """A column of the metadata; or else each network's own ``surveys`` or ``visits``."""
    if name in (columns := columns_in(nets.metadata)):
        values = [nets.metadata[key].get(name) for key in nets]
        return as_variable(typed([x.item() if isinstance(x, np.generic) else x for x in values]))
    if name == "visits":
        return as_variable([x.total_weight for x in nets.values()])
    if name == "surveys" and not any(x.n_surveys for x in nets.values()):
        raise InputError(f"These networks have no surveys. Read them with {option('survey')}.")
    if name != "surveys" and not columns:
        raise InputError(f"There are no metadata to find {name!r} in. Give {option('metadata')}.")
    check_choice("column", name, [*columns, "surveys", "visits"])
    return as_variable([x.n_surveys or None for x in nets.values()])
