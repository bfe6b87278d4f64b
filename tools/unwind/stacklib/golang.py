# SPDX-License-Identifier: GPL-2.0
"""Where the stacks of a Go program begin.

A stripped Go program still names its functions, in its runtime's own table.
"""

import functools
import struct

# The root of a goroutine's stack, and those of the threads' own stacks.
ROOTS = (b"runtime.goexit", b"runtime.mstart", b"runtime.rt0_go", b"runtime.mcall",
         b"runtime.morestack")

# On arm64 the runtime also ends its chain of frame records where it turns to a thread's stack.
ARM64_ROOTS = (*ROOTS, b"runtime.systemstack", b"runtime.asmcgocall")
EM_AARCH64 = 183

# The table's layout since Go 1.18 and since Go 1.20, which agree in what is read here.
MAGICS = (0xFFFFFFF0, 0xFFFFFFF1)


def sections(data: bytes) -> dict[bytes, int]:
    """The file offset of each section of a 64-bit ELF file."""
    table, size, count, names = struct.unpack_from("<40xQ10xHHH", data)
    headers = [struct.unpack_from("<I20xQ", data, table + i * size) for i in range(count)]
    return {string(data, headers[names][1] + name): offset for name, offset in headers}


def string(data: bytes, offset: int) -> bytes:
    return data[offset:data.index(0, offset)]


@functools.cache
def root_ranges(path: str) -> list[range]:
    with open(path, "rb") as file:
        data = file.read()
    found = sections(data) if data.startswith(b"\x7fELF\x02") else {}
    if b".gopclntab" not in found:
        return []
    table = found[b".gopclntab"]
    magic, count, text, names, functions = struct.unpack_from("<I4xQ8xQQ24xQ", data, table)
    if magic not in MAGICS:
        return []

    # Go's linker maps the file's start and the text with one bias.
    segments, size, number = struct.unpack_from("<32xQ14xHH", data)
    loads = [struct.unpack_from("<I4xQQ", data, segments + i * size) for i in range(number)]
    text -= next(address - offset for kind, offset, address in loads if kind == 1)

    machine, = struct.unpack_from("<18xH", data)
    roots = ARM64_ROOTS if machine == EM_AARCH64 else ROOTS
    ranges = []
    for i in range(count):
        start, record, end = struct.unpack_from("<III", data, table + functions + 8 * i)
        name, = struct.unpack_from("<4xi", data, table + functions + record)
        if string(data, table + names + name) in roots:
            ranges.append(range(text + start, text + end))
    return ranges


def is_root(path: str, offset: int) -> bool:
    """Is this offset of an ELF file in a function that Go starts a stack with?"""
    return any(offset in root for root in root_ranges(path))
