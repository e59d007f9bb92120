"""The command line: parse, call, print.

Its modules import numerical libraries only inside functions, so that ``--help`` is quick.
"""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from edgewise.errors import InputError
from edgewise.text import printable

BAD_INPUT = 2
_INTERRUPTED, _CLOSED_PIPE = 130, 141  # what a shell reports for SIGINT and SIGPIPE


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from edgewise.cli.app import run

        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            code = run(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
        return code
    except InputError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("This needs more memory than is free. Try a smaller network or request.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes both streams again as it exits, and would complain.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return _CLOSED_PIPE
    except OSError as error:  # such as a full disk behind standard output
        return _refuse(str(error))


def _show_warning(message: object, *where: object, **more: object) -> None:
    print("Warning:", printable(str(message)), file=sys.stderr)


def _refuse(message: str) -> int:
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return BAD_INPUT
