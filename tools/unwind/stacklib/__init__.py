# SPDX-License-Identifier: GPL-2.0
"""What the commands that read user stacks have in common."""

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Callable
from typing import NoReturn


class Failure(Exception):
    """The command cannot go on. The message is for its user."""


def printable(text: str) -> str:
    """The program under study chooses its own names, so they must not steer a terminal."""
    return "".join(char if char.isprintable() else "\ufffd" for char in text)


def complain(message: object) -> None:
    print(printable(f"{os.path.basename(sys.argv[0])}: {message}"), file=sys.stderr)


def load(library: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(library, use_errno=True)
    except OSError:
        raise Failure(f"{library} is not installed") from None


def run(main: Callable[[], int | None]) -> NoReturn:
    """Run a command, so that whatever stops it gives one line and no traceback."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Each ELF file and each thread that is sampled keeps a descriptor open.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    try:
        status = main()
        sys.stdout.flush()
        sys.exit(status)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except Failure as failure:
        complain(failure)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    # sys.exit() would try to write the output once more.
    os._exit(1)
