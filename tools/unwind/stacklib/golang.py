# SPDX-License-Identifier: GPL-2.0
"""The functions of a Go program, from its runtime's own table, which stripping leaves.

Only Go's standard library reads that table, so this does so by hand.
"""

import bisect
import functools
import re
import struct
from typing import NamedTuple

from .elf import Elf

# The root of a goroutine's stack, and those of the threads' own stacks.
ROOTS = ("runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.mcall",
         "runtime.morestack", "runtime.clone")

# On arm64 the runtime also ends its chain of frame records where it turns to a thread's stack.
ARM64_ROOTS = (*ROOTS, "runtime.systemstack", "runtime.asmcgocall")
EM_AARCH64 = 183

# The table's header since Go 1.18 and since Go 1.20, which agree in what is read here.
HEADER = re.compile(rb"[\xf0\xf1]\xff\xff\xff\0\0[\1\2\4][\4\x08]")

# A PIE has the table among its relocated data, where a C linker merges it with the rest.
SECTIONS = (".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro")

# Since Go 1.26 the start of the code is not in the header, but in this word of moduledata.
TEXT_WORD = 22


class Table(NamedTuple):
    data: bytes
    text: int
    names: int
    functions: int
    # The start of each function and the offset of its record; then the end of the last.
    starts: tuple[int, ...]
    records: tuple[int, ...]


def is_go(file: Elf) -> bool:
    return ".go.buildinfo" in file.sections


@functools.cache
def table_of(file: Elf) -> Table | None:
    header = next(filter(None, (HEADER.search(file.section(name)) for name in SECTIONS)), None)
    if not header:
        return None
    data, word = header.string[header.start():], "Q" if file.is_64bit else "I"
    count, _, text, names, _, _, _, functions = struct.unpack_from(f"<8x8{word}", data)
    text = text or struct.unpack_from(f"<{TEXT_WORD + 1}{word}", file.section(".go.module"))[-1]
    pairs = struct.unpack_from(f"<{2 * count + 1}I", data, functions)
    return Table(data, text, names, functions, pairs[::2], pairs[1::2])


def function_at(file: Elf, address: int) -> str:
    """The name, or nothing if the address is not in Go code or the table is damaged."""
    try:
        if not is_go(file) or not (table := table_of(file)):
            return ""
        i = bisect.bisect_right(table.starts, address - table.text) - 1
        if not 0 <= i < len(table.records):
            return ""
        name, = struct.unpack_from("<4xI", table.data, table.functions + table.records[i])
        start = table.names + name
        return table.data[start:table.data.index(0, start)].decode(errors="replace")
    except (struct.error, ValueError, OverflowError):
        return ""


def is_root(file: Elf, address: int) -> bool:
    """Is the address in a function that Go starts a stack with?"""
    return function_at(file, address) in (ARM64_ROOTS if file.machine == EM_AARCH64 else ROOTS)
