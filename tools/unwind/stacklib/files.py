# SPDX-License-Identifier: GPL-2.0
"""The files that a recording names.

A path says little: it may be a container's, or the program may have been upgraded since.
"""

import functools
import itertools
import os
import re
from collections.abc import Iterator

from . import elf
from .perf import Recording

# What perf calls the file of an address that is in no executable mapping.
NOWHERE = "[unknown]"

GENERATED = re.compile(r"^(//anon|\[(anon|heap|stack|JIT)|/memfd:|/dev/zero)|"
                       r"/(perf-\d+\.map|jitted-[\d-]+\.so)$")


def is_same_id(a: str, b: str) -> bool:
    """perf may pad a short build id with zeros, and cuts a long one."""
    return bool(a) and a.ljust(40, "0")[:40] == b.ljust(40, "0")[:40]


class File:
    """One build of a file. The kernel recorded either its build id or its inode."""

    def __init__(self, recording: Recording, path: str, build_id: str = "", inode: int = 0) -> None:
        self.recording, self.path, self.build_id, self.inode = recording, path, build_id, inode
        self.pids: list[int] = []

    @property
    def is_generated(self) -> bool:
        return bool(GENERATED.search(self.path))

    def in_place(self) -> Iterator[elf.Elf]:
        """What is at the path now: here, and for the processes that mapped it."""
        roots = ["", *(f"/proc/{pid}/root" for pid in self.pids)]
        return filter(None, (elf.read(root + self.path) for root in roots))

    def with_id(self, build_id: str) -> elf.Elf | None:
        # perf's copy can be a hard link, and so be overwritten together with the original.
        name = "vdso" if self.path.startswith("[vdso") else "elf"
        cached = filter(None, [elf.read(self.recording.cached(build_id, name))])
        return next((file for file in itertools.chain(self.in_place(), cached)
                     if is_same_id(file.build_id, build_id)), None)

    @functools.cached_property
    def found(self) -> tuple[elf.Elf | None, bool]:
        """The contents, and whether they are certain to be what was running."""
        if self.path == NOWHERE or self.is_generated:
            return None, True
        if self.build_id:
            return self.with_id(self.build_id), True
        listed = self.recording.build_ids[self.path]
        for file in self.in_place():
            status = os.fstat(file.fd)
            # perf links a file into its cache when the recording ends, which sets the ctime.
            changed = status.st_mtime if status.st_nlink > 1 else status.st_ctime
            if status.st_ino == self.inode and (
                    any(is_same_id(file.build_id, each) for each in listed) if listed else
                    changed <= os.path.getmtime(self.recording.path)):
                return file, True
        here = elf.read(self.path)
        if len(listed) != 1:
            return here, False
        # Once a container has gone, perf takes the build id of the host's file at that path.
        build = self.with_id(*listed)
        return build, build is not here
