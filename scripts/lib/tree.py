# SPDX-License-Identifier: GPL-2.0
"""A Linux tree, and its record of what the project put there.

.eh-frame/files.json holds the checksum of each file that was written, and
.eh-frame/original/ Linux's version of each file that was patched.
"""

import fcntl
import json
import os
import re
from pathlib import Path

import change
import project
from project import File, Files, Refusal, checksum

RECORD = ".eh-frame/files.json"
ORIGINAL = ".eh-frame/original/"


def check_version(top: Path) -> None:
    makefile = project.read(top / "Makefile") or File(b"")
    match = re.search(rb"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$",
                      makefile.data, re.MULTILINE)
    if not match:
        raise Refusal(f"{top} is not a Linux source tree")
    series = b".".join(match.groups()).decode()
    if series != project.LINUX_SERIES:
        raise Refusal(f"{top} is Linux {series}, not {project.LINUX_SERIES}")


def lock(top: Path) -> None:
    """Held until this process ends, in whatever way.

    The lock is on the folder itself, so it leaves no file in the tree.
    """
    folder = os.open(top, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        project.say(f"waiting for another command that works on {top}")
        fcntl.flock(folder, fcntl.LOCK_EX)


def read_record(path: Path) -> dict[str, str]:
    file = project.read(path)
    try:
        record = json.loads(file.data) if file else {}
    except ValueError as error:
        raise Refusal(f"{path} is damaged: {error}")
    if not isinstance(record, dict):
        raise Refusal(f"{path} is damaged: it is no table of checksums")
    return record


class Tree:
    def __init__(self, top: Path, read_only: bool = False, force: bool = False) -> None:
        """Lock the tree, and undo any change to it that was interrupted."""
        check_version(top)
        lock(top)
        if change.is_unfinished(top):
            if read_only:
                raise Refusal(f"a change to {top} was interrupted; run scripts/apply on it")
            project.say(f"undoing a change to {top} that was interrupted")
        if not read_only:
            change.undo(top, force)
        self.top = top
        self.written = read_record(top / RECORD)

    def read(self, name: str) -> File | None:
        return project.read(self.top / name)

    def original(self, name: str) -> File | None:
        """Linux's version of a file, if it has one."""
        return self.read(ORIGINAL + name if name in self.written else name)

    def originals(self) -> Files:
        """Linux's version of each file that the patches edit."""
        return {name: file for name in project.patched_names()
                if (file := self.original(name))}

    def is_edited(self, name: str) -> bool:
        """Whether the file holds something that would be lost with it."""
        file = self.read(name)
        if not file or name not in self.written:
            return False
        return (checksum(file) != self.written[name]
                and file != self.original(name))

    def record(self, sums: dict[str, str], originals: Files) -> dict[str, File | None]:
        """The changes that bring the record to these checksums and originals."""
        text = json.dumps(sums, indent=0, sort_keys=True) + "\n"
        changes: dict[str, File | None] = {
            ORIGINAL + name: originals.get(name)
            for name in {*self.written, *sums}}
        changes[".eh-frame/.gitignore"] = File(b"*\n") if sums else None
        changes[RECORD] = File(text.encode()) if sums else None
        return changes
