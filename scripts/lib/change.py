# SPDX-License-Identifier: GPL-2.0
"""Change several files of a tree: all of them or none, even if killed.

Nothing is overwritten. The files that give way are moved into a staging folder
in the tree, and the change counts once that folder has been renamed. So a
staging folder that is found later belongs to a change that must be undone.
It holds:

new/        the files that have yet to be moved into the tree
old/        the files that have been moved out of it
plan.json   written before the first move: "new" has the checksum of each file
            that is written, and "created" names those that replace nothing
"""

import json
import shutil
import signal
from collections.abc import Iterable, Mapping
from pathlib import Path

import project
from project import File, Refusal, checksum

STAGE = ".eh-frame-stage"
FINISHED = ".eh-frame-finished"


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def prune(top: Path, names: Iterable[str]) -> None:
    """Remove the folders that these files have left empty."""
    folders = {folder for name in names for folder in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        if (top / folder).is_dir() and not any((top / folder).iterdir()):
            (top / folder).rmdir()


def finish(top: Path) -> None:
    (top / STAGE).rename(top / FINISHED)
    shutil.rmtree(top / FINISHED)


def is_unfinished(top: Path) -> bool:
    return (top / STAGE).exists()


def undo(top: Path, force: bool = False) -> None:
    """Take back an unfinished change. This too can be killed and run again."""
    shutil.rmtree(top / FINISHED, ignore_errors=True)
    if not is_unfinished(top):
        return
    stage = top / STAGE
    text = project.read(stage / "plan.json")
    plan = json.loads(text.data) if text else {"new": {}, "created": []}
    old = [str(path.relative_to(stage / "old"))
           for path in (stage / "old").rglob("*") if not path.is_dir()]

    present = project.read_all(top, [*old, *plan["created"]])
    edited = [name for name, file in present.items()
              if checksum(file) != plan["new"].get(name)
              and file != project.read(stage / "old" / name)]
    if edited and not force:
        raise Refusal(f"a change to {top} was interrupted, and these may have been "
                      f"edited since: {', '.join(sorted(edited))}\n"
                      "copy what you want to keep, then run scripts/apply --force")

    for name in present:
        (top / name).unlink()
    prune(top, plan["created"])
    for name in old:
        # make may have compiled the other version meanwhile.
        (stage / "old" / name).touch()
        move(stage / "old" / name, top / name)
    finish(top)


def make(top: Path, wanted: Mapping[str, File | None]) -> None:
    """Write the wanted files, and remove those for which None is wanted.

    A file that is already right keeps its mtime, so make leaves it alone.
    """
    names = [name for name in wanted if project.read(top / name) != wanted[name]]
    if not names:
        return
    new = {name: file for name in names if (file := wanted[name])}
    old = [name for name in names if (top / name).is_file()]
    plan = {"new": {name: checksum(file) for name, file in new.items()},
            "created": [name for name in new if name not in old]}
    stage = top / STAGE

    # The signals that can wait do so, and leave nothing to undo.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        for name, file in new.items():
            project.write(stage / "new" / name, file)
        project.write(stage / "plan.new", File(json.dumps(plan).encode()))
        move(stage / "plan.new", stage / "plan.json")

        for name in old:
            move(top / name, stage / "old" / name)
        prune(top, (name for name in old if name not in new))
        for name in new:
            move(stage / "new" / name, top / name)
        finish(top)
    except OSError:
        undo(top)
        raise
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
