# SPDX-License-Identifier: GPL-2.0
"""The user stacks in a perf.data, and where they end.

Ends are judged from the files' own bytes: Debian's programs are stripped, and
the unwind tables are what is under test.
"""

import functools
import re
import struct
import subprocess
from typing import NamedTuple

import golang

# How far into _start, or past clone's system call, the outermost call can be.
# The longest is the _start of arm64's dynamic loader: it runs the constructors
# from a call that returns to byte 96.
REACH = 100

# Loading the number of clone3 and of clone, by e_machine.
CLONE_CALLS = {
    3: (b"\xb8\xb3\x01\0\0", b"\xb8\x78\0\0\0"),
    62: (b"\xb8\xb3\x01\0\0", b"\xb8\x38\0\0\0"),
    183: (b"\x68\x36\x80\xd2", b"\x88\x1b\x80\xd2"),
}

# A sample's header, or a frame. A symbol's name can hold anything.
ENTRY = re.compile(
    r"^ *(-?\d+)/(-?\d+)|^\t *([0-9a-f]+) ((?s:.*?))"
    r" \((inlined|[/\[][^\n]*?)(?:\+0x([0-9a-f]+))?\)$", re.MULTILINE)


class Frame(NamedTuple):
    offset: int
    symbol: str
    file: str

    @property
    def is_code(self) -> bool:
        """perf records only the executable mappings."""
        return self.file != "[unknown]"


class Sample(NamedTuple):
    pid: int
    tid: int
    frames: list[Frame]


class Elf(NamedTuple):
    machine: int
    entry_offset: int | None


def read_at(path: str, offset: int, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read(size)
    except (OSError, ValueError, OverflowError):
        return b""


@functools.cache
def elf(path: str) -> Elf | None:
    head = read_at(path, 0, 4096)
    if not head.startswith(b"\x7fELF"):
        return None
    header, segment = (("<18xH4xQQ14xHH", "<I4xQQ8xQ") if head[4] == 2 else
                       ("<18xH4xII10xHH", "<III4xI"))
    machine, entry, table, size, count = struct.unpack_from(header, head)
    for i in range(count):
        kind, offset, address, length = struct.unpack_from(
            segment, read_at(path, table + i * size, size))
        if entry and kind == 1 and address <= entry < address + length:
            return Elf(machine, entry - address + offset)
    return Elf(machine, None)


@functools.cache
def end_of(frame: Frame) -> str | None:
    """'entry', 'clone' or 'go', if a whole stack can end in this frame."""
    file = elf(frame.file)
    if not file:
        return None
    if golang.is_root(frame.file, frame.offset):
        return "go"
    if file.entry_offset and 0 <= frame.offset - file.entry_offset < REACH:
        return "entry"
    before = read_at(frame.file, frame.offset - REACH, REACH)
    if any(call in before for call in CLONE_CALLS.get(file.machine, ())):
        return "clone"
    return None


def ending(sample: Sample) -> str | None:
    return end_of(sample.frames[-1]) if sample.frames else None


def read(path: str) -> list[Sample]:
    """Every sample, with its user frames from the innermost out."""
    # By default perf script cuts stacks at 127 frames.
    text = subprocess.run(
        ["perf", "script", "--force", "--input", path, "--max-stack", "1024",
         "--no-inline", "--fields", "pid,tid,ip,sym,dso,dsoff"],
        check=True, stdout=subprocess.PIPE, text=True, errors="replace").stdout
    samples = []
    for pid, tid, address, symbol, file, offset in ENTRY.findall(text):
        if pid:
            samples.append(Sample(int(pid), int(tid), []))
        elif file != "[kernel.kallsyms]" and symbol != "(cookie)":
            frame = Frame(int(offset or address, 16), symbol, file)
            samples[-1].frames.append(frame)
    return samples
