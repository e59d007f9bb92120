"""The commands by name."""

import shlex
from collections.abc import Callable

from cyclopts import App, CycloptsError, Parameter

from edgewise import __version__
from edgewise.cli import plotting, reporting, simulating
from edgewise.cli.options import OWN, Output, spare_inputs
from edgewise.declaration import declarations
from edgewise.errors import InputError
from edgewise.workers import limited_to

app = App(
    name="edgewise",
    help="Error bars for networks. Try `edgewise demo`, then `edgewise summary FILE`.",
    version=__version__,
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
    group_parameters=OWN,
)
_COMMANDS: list[Callable[..., int] | App] = [
    *dict(sorted(x for own in declarations() for x in own.commands.items())).values(),
    simulating.simulate,
    plotting.plot,
    reporting.report,
    reporting.demo,
]
for _place, _command in enumerate(_COMMANDS):
    if isinstance(_command, App):
        _command.sort_key = _place
        app.command(_command)
    else:
        app.command(_command, sort_key=_place)


def run(arguments: list[str]) -> int:
    """Parse and call. Wrong usage is an InputError, like any other bad input."""
    try:
        command, bound, unparsed = app.parse_args(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        helped = " ".join(["edgewise", *(error.command_chain or ()), "--help"])
        why = error.__cause__ if isinstance(error.__cause__, InputError) else error
        raise InputError(f"{why} See `{helped}`.") from error
    spare_inputs(bound.arguments)
    typed = {"command": shlex.join(["edgewise", *arguments])} if "command" in unparsed else {}
    workers = next((x.workers for x in bound.kwargs.values() if isinstance(x, Output)), None)
    with limited_to(workers):
        return command(*bound.args, **bound.kwargs, **typed) or 0
