"""One network of a file, before the options that apply to every format."""

from dataclasses import dataclass, field

from edgewise.convert import Parts
from edgewise.errors import InputError


@dataclass
class Piece:
    parts: Parts | InputError
    """Or why there are none: one bad network of a table loses none of the others."""
    name: str = ""
    """Its value in the column that the table was split by."""
    metadata: dict[str, str] = field(default_factory=dict)
    excluded: set[str] = field(default_factory=set)
    """The names in ``exclude`` that have been found and left out."""
