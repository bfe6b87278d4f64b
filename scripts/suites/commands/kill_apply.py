# SPDX-License-Identifier: GPL-2.0
"""usage: kill_apply.py TREE PRISTINE [OPTION...]

Run in a copy of the project. Kills `scripts/apply OPTION... TREE` at each of its
writes in turn. Running it again must then give what an undisturbed run gives,
and --remove must give PRISTINE. In the long form the second run is killed at each
of its writes too, after the kill that leaves most to undo.

Python's audit events show the writes, and a fork costs less than a new Python.
"""

import importlib
import itertools
import os
import runpy
import shutil
import signal
import sys
import traceback
from pathlib import Path

sys.path.insert(0, "scripts/lib")
import change  # noqa: E402
import project  # noqa: E402

# These are loaded once, and not in each fork.
for module in "argparse", "pkgutil", "tree":
    importlib.import_module(module)

WRITES = {"os.rename", "os.mkdir", "os.rmdir", "os.remove", "os.chmod", "os.utime",
          "os.link", "os.symlink", "os.truncate"}
WORK = Path("../work").resolve()


def kill_at(number):
    writes = itertools.count()

    def write():
        if next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def hook(event, args):
        opens = event == "open" and args[2] & os.O_ACCMODE != os.O_RDONLY
        # shutil.rmtree() gives relative paths.
        if not (opens or event in WRITES) or not (WORK / str(args[0])).is_relative_to(WORK):
            return
        if event == "os.mkdir" and os.path.isdir(args[0]):
            return
        write()
        if opens and isinstance(args[1], str):
            # The second point of an open() is with the file there, but empty.
            os.close(os.open(args[0], args[2], 0o666))
            write()

    sys.addaudithook(hook)


def apply(options, kill=None):
    """Returns whether it was killed."""
    if not (pid := os.fork()):
        try:
            sys.argv = ["apply", *options, str(WORK)]
            project.say = lambda message: None
            if kill is not None:
                kill_at(kill)
            runpy.run_path("scripts/lib/apply_command.py")
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL), f"apply {options} failed"
    return bool(status)


def snapshot(top):
    return {path.relative_to(top): path.is_file() and (path.read_bytes(), path.stat().st_mode)
            for path in Path(top).rglob("*")}


def restore(files):
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir()
    for name, file in sorted(files.items()):
        if file:
            (WORK / name).write_bytes(file[0])
            (WORK / name).chmod(file[1])
        else:
            (WORK / name).mkdir()


def kill_everywhere(start, options, outcomes):
    """Returns the different states that the kills left."""
    states = []
    for number in itertools.count():
        restore(start)
        if not apply(options, kill=number):
            print(f"killed at {number} writes, which left {len(states)} states")
            return states
        if (state := snapshot(WORK)) in states:
            continue
        states.append(state)
        for recovery, want in outcomes:
            restore(state)
            apply(recovery)
            wrong = {str(name) for name, _ in snapshot(WORK).items() ^ want.items()}
            assert not wrong, f"after a kill at write {number}, apply {recovery} leaves {wrong}"


def main():
    start, pristine, options = snapshot(sys.argv[1]), snapshot(sys.argv[2]), sys.argv[3:]
    restore(start)
    apply(options)
    done = snapshot(WORK)
    outcomes = {tuple(options): done, ("--remove",): pristine}.items()

    states = kill_everywhere(start, options, outcomes)
    assert len(states) > 10, "the writes were not seen"
    if os.environ.get("EH_FRAME_LONG"):
        unfinished = [state for state in states if Path(change.STAGE) in state]
        kill_everywhere(unfinished[-1], options, [(options, done)])


main()
