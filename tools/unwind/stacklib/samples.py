# SPDX-License-Identifier: GPL-2.0
"""The samples of a recording, from perf script."""

import collections
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import Failure, golang, roots
from .files import NOWHERE, File
from .perf import Recording

# No sample has room for more. By default perf script cuts stacks at 127 frames.
MOST_FRAMES = 8192

# The process that perf lists the kernel and its modules under.
KERNEL_PID = -1

FRAME = re.compile(r"\t *([0-9a-f]+) (.*?)(?:\+0x([0-9a-f]+))?\)\n", re.DOTALL)
SAMPLE = re.compile(r" *(-?\d+)/(-?\d+) +(\d+) +(.*?): *$")
MMAP = re.compile(r"[ \d/-]*PERF_RECORD_MMAP2? (-?\d+)/-?\d+: \[\S+ @ \S+"
                  r"(?: <(\w*)>| \S+ (\d+) \d+)?\]: \S+ (.*)")
COMM = re.compile(r"[ \d/-]*PERF_RECORD_COMM( exec)?: (.*):(\d+)/(\d+)$")
FORK = re.compile(r"[ \d/-]*PERF_RECORD_FORK\((\d+):(\d+)\):\((\d+):(\d+)\)")


class Frame(NamedTuple):
    offset: int
    symbol: str
    file: File

    @property
    def is_code(self) -> bool:
        return self.file.path != NOWHERE

    @property
    def name(self) -> str:
        """The function, if perf or a stripped Go program knows it."""
        if self.symbol != "[unknown]":
            return self.symbol
        file, is_certain = self.file.found
        if not file or not is_certain:
            return ""
        return golang.function_at(file, file.address_of(self.offset) or 0)

    @property
    def root(self) -> str | None:
        file, _ = self.file.found
        return roots.kind_of(file, self.file.path, self.offset) if file else None


class Sample(NamedTuple):
    pid: int
    tid: int
    command: str
    event: str
    period: int
    # The user's frames and the kernel's functions, each from the innermost out.
    frames: list[Frame]
    kernel: list[str]
    # The sample asked for a deferred stack, which is not in the recording.
    is_waiting: bool
    # execve() has dropped, or is about to drop, the address space that the stack is in.
    is_in_exec: bool

    @property
    def is_all_code(self) -> bool:
        return all(frame.is_code for frame in self.frames)

    @property
    def root(self) -> str | None:
        return self.frames[-1].root if self.frames else None


def records(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Each record's first line, and the frames under it. A symbol can hold a newline."""
    head = ""
    frames: list[str] = []
    for line in lines:
        if frames and not frames[-1].endswith(")\n"):
            frames[-1] += line
        elif line.startswith("\t"):
            frames.append(line)
        elif line != "\n":
            yield head, frames
            head, frames = line, []
    yield head, frames


class Reader:
    """Follows which build of a file each process has mapped at a path."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.files: dict[tuple[str, str, int], File] = {}
        self.mapped: dict[int, dict[str, File]] = collections.defaultdict(dict)
        self.commands = {0: "swapper"}
        self.in_exec: set[int] = set()
        self.parsed: dict[str, tuple[int, str, str]] = {}

    def file(self, path: str, build_id: str = "", inode: int = 0) -> File:
        key = path, build_id, inode
        if key not in self.files:
            self.files[key] = File(self.recording, *key)
        return self.files[key]

    def follow(self, line: str) -> None:
        if mmap := MMAP.match(line):
            file = self.file(mmap[4], mmap[2] or "", int(mmap[3] or 0))
            file.pids.append(int(mmap[1]))
            self.mapped[int(mmap[1])][file.path] = file
        elif comm := COMM.match(line):
            self.commands[int(comm[4])] = comm[2]
            if comm[1]:
                self.in_exec.add(int(comm[3]))
                self.mapped[int(comm[3])] = {}
        elif fork := FORK.match(line):
            pid, tid, parent, parent_tid = map(int, fork.groups())
            self.commands[tid] = self.commands.get(parent_tid, "")
            if pid != parent:
                self.mapped[pid] = dict(self.mapped[parent])

    def parse(self, line: str, mapped: dict[str, File]) -> tuple[int, str, str]:
        """The offset, the symbol and the path. Either of the last two can hold " ("."""
        if line not in self.parsed:
            if not (frame := FRAME.fullmatch(line)):
                raise Failure(f"perf script printed a line that is no frame: {line.strip()}")
            address, rest, offset = frame.groups()
            gaps = [gap.start() for gap in re.finditer(r" \(", rest)] or [len(rest)]
            gap = next((gap for gap in gaps if rest[gap + 2:] in mapped), gaps[-1])
            is_kernel = int(address, 16) >> 63
            self.parsed[line] = (int(address if is_kernel else offset or address, 16),
                                 rest[:gap], rest[gap + 2:])
        return self.parsed[line]

    def sample(self, head: re.Match[str], lines: list[str]) -> Sample:
        pid, tid, period = map(int, head.groups()[:3])
        mapped, is_waiting = self.mapped[pid], False
        frames: list[Frame] = []
        kernel = []
        for line in lines:
            offset, symbol, path = self.parse(line, mapped)
            if symbol == "(cookie)":
                is_waiting = True
            elif offset >> 63 and not frames:
                kernel.append(symbol)
            else:
                frames.append(Frame(offset, symbol, mapped.get(path) or self.file(path)))
        if frames and (frames[0].file.path in mapped or frames[0].file.is_generated):
            self.in_exec.discard(pid)
        command = self.commands.get(tid, "")
        # The old address space goes before the record of the exec is written. perf's own
        # child has no mappings on record until then.
        is_in_exec = "load_elf_binary" in kernel or len(frames) == 1 and (
            pid in self.in_exec or command == "perf-exec"
            or frames[0].symbol.lstrip("_") in ("execve", "execveat"))
        return Sample(pid, tid, command, head[4], period, frames, kernel, is_waiting, is_in_exec)

    def __iter__(self) -> Iterator[Sample]:
        # A perf that is too old for this field prints offsets in place of addresses.
        offsets = ",dsoff" if "dsoff" in self.recording.ask("script", "-h") else ""
        for line, frames in records(self.recording.lines(
                "script", f"--max-stack={MOST_FRAMES}", "--no-inline", "--show-mmap-events",
                "--show-task-events", f"--fields=pid,tid,period,event,ip,sym,dso{offsets}")):
            if head := SAMPLE.match(line):
                yield self.sample(head, frames)
            else:
                self.follow(line)


def read(path: str) -> list[Sample]:
    return list(Reader(Recording(path)))
