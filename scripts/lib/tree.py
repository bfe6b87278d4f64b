# SPDX-License-Identifier: GPL-2.0
"""A Linux tree, and its record of what the project put there.

.eh-frame/files.json holds the checksum of each file that was written, and
.eh-frame/original/ Linux's version of each file that was patched.
"""

import hashlib
import json
import re
import shutil
import signal
from collections.abc import Mapping
from pathlib import Path

import project
from project import File, Files, Refusal

RECORD = ".eh-frame/files.json"
ORIGINAL = ".eh-frame/original/"


def checksum(file: File) -> str:
    return hashlib.sha256(file.data).hexdigest()


class Tree:
    def __init__(self, top: Path) -> None:
        makefile = project.read(top / "Makefile") or File(b"")
        match = re.search(rb"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$",
                          makefile.data, re.MULTILINE)
        if not match:
            raise Refusal(f"{top} is not a Linux source tree")
        series = b".".join(match.groups()).decode()
        if series != project.LINUX_SERIES:
            raise Refusal(f"{top} is Linux {series}, "
                          f"not {project.LINUX_SERIES}")
        self.top = top
        record = self.read(RECORD)
        self.written: dict[str, str] = json.loads(record.data) if record else {}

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

    def change(self, wanted: Mapping[str, File | None]) -> list[str]:
        """Write or remove files: all of them, or none.

        A file that is already right keeps its mtime, so make leaves it alone.
        """
        names = [name for name in wanted if self.read(name) != wanted[name]]
        stage = self.top / ".eh-frame-stage"
        moves: list[tuple[Path, Path]] = []

        def move(source: Path, target: Path) -> None:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            moves.append((source, target))

        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            for name in names:
                if (self.top / name).is_file():
                    move(self.top / name, stage / "old" / name)
                if file := wanted[name]:
                    project.write(stage / "new", file)
                    move(stage / "new", self.top / name)
        except OSError:
            for source, target in reversed(moves):
                target.rename(source)
            raise
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            for name in names:
                self.prune(name)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return names

    def prune(self, name: str) -> None:
        """Remove the folders that a file has left empty."""
        for folder in Path(name).parents[:-1]:
            try:
                (self.top / folder).rmdir()
            except OSError:
                return
