# SPDX-License-Identifier: GPL-2.0
"""Where a whole stack ends. Debian's programs are stripped, so this goes by a file's code."""

import functools

from . import golang
from .elf import Elf

# How far into _start, or past clone's system call, the outermost call can be.
# The longest is the _start of arm64's dynamic loader: it runs the constructors
# from a call that returns to byte 96.
REACH = 100

# Loading the number of clone3 and of clone, by e_machine. The third is musl's way.
CLONE_CALLS = {
    3: (b"\xb8\xb3\x01\0\0", b"\xb8\x78\0\0\0"),
    62: (b"\xb8\xb3\x01\0\0", b"\xb8\x38\0\0\0", b"\x31\xc0\xb0\x38\x49\x89\xfb"),
    183: (b"\x68\x36\x80\xd2", b"\x88\x1b\x80\xd2"),
    243: (b"\x93\x08\x30\x1b", b"\x93\x08\xc0\x0d"),
}

# mov w0, w19; blr x21. So musl calls main() on arm64, where only jumps lead there
# from the entry point.
MUSL_CALLS_MAIN = b"\xe0\x03\x13\x2a\xa0\x02\x3f\xd6"


@functools.cache
def kind_of(file: Elf, name: str, offset: int) -> str | None:
    """'entry', 'clone' or 'go', if a stack starts here. This does not ask the unwind tables,
    so that it can judge the unwinder."""
    address = file.address_of(offset) or 0
    if golang.is_root(file, address):
        return "go"
    if file.entry and 0 <= address - file.entry < REACH:
        return "entry"
    before = file.bytes_at(offset - REACH, REACH) if address else b""
    if "musl" in name and before.endswith(MUSL_CALLS_MAIN):
        return "entry"
    if any(call in before for call in CLONE_CALLS.get(file.machine, ())):
        return "clone"
    return None


@functools.cache
def is_outermost(file: Elf, name: str, offset: int, is_caller: bool) -> bool:
    """By the code, or because the file's tables say so."""
    # A return address can be the first byte after its function.
    address = file.address_of(offset - is_caller) or 0
    return bool(kind_of(file, name, offset)) or file.has_caller(address) is False
