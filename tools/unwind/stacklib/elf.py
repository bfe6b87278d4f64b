# SPDX-License-Identifier: GPL-2.0
"""The little that is read from ELF files: perf and /proc give offsets, and
binutils and elfutils want addresses."""

import functools
import os
import struct
from typing import NamedTuple

PT_LOAD = 1


class Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    size: int


class Elf(NamedTuple):
    machine: int
    entry: int
    segments: list[Segment]

    def address_of(self, offset: int) -> int | None:
        for kind, start, address, size in self.segments:
            if kind == PT_LOAD and start <= offset < start + size:
                return offset - start + address
        return None


def read_at(path: str, offset: int, size: int) -> bytes:
    """Gives nothing if the path is not that of a plain file which can be read."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read(size)
    except (OSError, ValueError, OverflowError):
        return b""


@functools.cache
def read(path: str) -> Elf | None:
    head = read_at(path, 0, 64)
    if len(head) < 64 or not head.startswith(b"\x7fELF"):
        return None
    header, segment = (("<18xH4xQQ14xHH", "<I4xQQ8xQ") if head[4] == 2 else
                       ("<18xH4xII10xHH", "<III4xI"))
    machine, entry, start, size, count = struct.unpack_from(header, head)
    table = read_at(path, start, size * count)
    try:
        return Elf(machine, entry, [Segment(*struct.unpack_from(segment, table, i * size))
                                    for i in range(count)])
    except struct.error:
        return None
