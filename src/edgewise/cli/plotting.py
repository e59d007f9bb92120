"""``plot``: a picture of a network, for a paper."""

from typing import Annotated, Any

from cyclopts import Parameter

from edgewise.cli import options as shared
from edgewise.cli.inputs import read_study, say
from edgewise.cli.options import Reading, given
from edgewise.declaration import declarations
from edgewise.errors import InputError, check_choice

_OWN = ("matrix", "web", "degrees")
_ANALYSES = {style: x for own in declarations() for style, x in own.pictures.items()}


def plot(
    files: shared.Files,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o", metavar="FILE", group=shared.OUTPUT)],
    style: str = "matrix",
    network: str | None = None,
    italic: shared.Italic = None,
    colour_by: shared.ColourBy = None,
    row_title: str | None = None,
    column_title: str | None = None,
    most: int | None = None,
    rng: shared.Rng = 0,
    by: shared.By = None,
    reading: Reading | None = None,
    overwrite: Annotated[bool, Parameter(group=shared.OUTPUT)] = False,
) -> int:
    """Draw a network as a matrix or a web, or its modules, roles or degrees.

    Parameters
    ----------
    output
        The file to write: .png, .svg or .pdf.
    style
        matrix, web, degrees, modules, roles, blocks, bedd or relabellings; or sizes, for several
        networks.
    network
        Which of several networks to draw, by name.
    row_title
        The title of the rows' axis.
    column_title
        The title of the columns' axis.
    most
        The most bars on each side of a web (default 40).
    overwrite
        Replace the file if it exists.
    """
    from edgewise.report.plots.dispatch import check_plot_path, save_plot

    check_choice("style", style, [*_OWN, *_ANALYSES, "sizes"])
    check_plot_path(output, overwrite=overwrite)
    inputs = read_study(files, reading, by)
    subject: Any = inputs.networks
    if network is not None:
        subject = {network: subject[check_choice("network", network, subject)]}
    if style != "sizes":
        if len(subject) > 1:
            raise InputError(f"--style {style} draws one network. Choose it with --network.")
        (subject,) = subject.values()
    options = given(italic=shared.italic_side(italic), colour_by=colour_by, most=most)
    options |= given(row_title=row_title, column_title=column_title)
    if style in _ANALYSES:
        subject = _ANALYSES[style](subject, rng)
    else:
        options |= {"style": style} | ({"rng": rng} if style == "degrees" else {})
    save_plot(subject, output, overwrite=overwrite, **options)
    say(f"Wrote {output}.", *(f"Error: no result for {k}: {x}" for k, x in inputs.failures.items()))
    return inputs.exit_code
