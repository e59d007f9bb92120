"""The command line: parse, call, print.

Its modules import numerical libraries only inside functions, so that ``--help`` is quick.
"""

import signal
import sys
import warnings
from collections.abc import Sequence

from edgewise.cli.streams import whole_output
from edgewise.errors import InputError
from edgewise.notes import command_line
from edgewise.progress import progress
from edgewise.text import printable

BAD_INPUT = 2
_INTERRUPTED, _CLOSED_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code. With no ``arguments``, this is the program."""
    if arguments is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # Python's handler would wait for compiled code to return. The system's ends the process
        # at once, as on SIGTERM: helpers then end by themselves, and `whole_file` clears up.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with command_line(), progress("Working"), whole_output(), warnings.catch_warnings():
            from edgewise.cli.app import run

            warnings.showwarning = _show_warning
            return run(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("This needs more memory than is free. Try a smaller network or request.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _CLOSED_PIPE
    except OSError as error:  # such as a full disk behind standard output
        return _refuse(str(error))


def _show_warning(message: object, *where: object, **more: object) -> None:
    print("Warning:", printable(str(message)), file=sys.stderr)


def _refuse(message: str) -> int:
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return BAD_INPUT
