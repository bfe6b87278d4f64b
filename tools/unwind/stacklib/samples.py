# SPDX-License-Identifier: GPL-2.0
"""The user stacks in a perf.data, and where they end.

Ends are judged from the files' own bytes: Debian's programs are stripped, and
the unwind tables are what is under test.
"""

import functools
import re
import subprocess
from typing import NamedTuple

from . import elf, golang

# How far into _start, or past clone's system call, the outermost call can be.
# The longest is the _start of arm64's dynamic loader: it runs the constructors
# from a call that returns to byte 96.
REACH = 100

# Loading the number of clone3 and of clone, by e_machine. The third is musl's way.
CLONE_CALLS = {
    3: (b"\xb8\xb3\x01\0\0", b"\xb8\x78\0\0\0"),
    62: (b"\xb8\xb3\x01\0\0", b"\xb8\x38\0\0\0", b"\x31\xc0\xb0\x38\x49\x89\xfb"),
    183: (b"\x68\x36\x80\xd2", b"\x88\x1b\x80\xd2"),
}

# mov w0, w19; blr x21. So musl calls main() on arm64, where only jumps lead there
# from the entry point.
MUSL_CALLS_MAIN = b"\xe0\x03\x13\x2a\xa0\x02\x3f\xd6"

# A sample's header, or a frame. A symbol's name can hold anything.
ENTRY = re.compile(
    r"^ *(-?\d+)/(-?\d+)|^\t *([0-9a-f]+) ((?s:.*?))"
    r" \((inlined|[/\[][^\n]*?)(?:\+0x([0-9a-f]+))?\)$", re.MULTILINE)

KERNEL = re.compile(r"^\[kernel\.kallsyms\]$|/vmlinux[^/]*$|\.ko(\.\w+)?$")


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
    kernel_depth: int = 0
    # The sample asked for a deferred stack, which is not in the recording.
    is_waiting: bool = False


@functools.cache
def end_of(frame: Frame) -> str | None:
    """'entry', 'clone' or 'go', if a whole stack can end in this frame."""
    file = elf.read(frame.file)
    if not file:
        return None
    if golang.is_root(frame.file, frame.offset):
        return "go"
    if file.entry and 0 <= (file.address_of(frame.offset) or 0) - file.entry < REACH:
        return "entry"
    before = elf.read_at(frame.file, frame.offset - REACH, REACH)
    if "musl" in frame.file and before.endswith(MUSL_CALLS_MAIN):
        return "entry"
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
    samples: list[Sample] = []
    for pid, tid, address, symbol, file, offset in ENTRY.findall(text):
        if pid:
            samples.append(Sample(int(pid), int(tid), []))
        elif symbol == "(cookie)":
            samples[-1] = samples[-1]._replace(is_waiting=True)
        elif KERNEL.search(file) or (int(address, 16) >> 63 and not samples[-1].frames):
            samples[-1] = samples[-1]._replace(kernel_depth=samples[-1].kernel_depth + 1)
        else:
            samples[-1].frames.append(Frame(int(offset or address, 16), symbol, file))
    return samples
