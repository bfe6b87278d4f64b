# SPDX-License-Identifier: GPL-2.0
"""The stacks of a thread that runs, from perf events, which do not stop it."""

import ctypes
import mmap
import os
import struct
from ctypes import c_long

from . import load

PERF_EVENT_OPEN = {"x86_64": 298, "i686": 336, "aarch64": 241, "riscv64": 241}
PERF_TYPE_SOFTWARE = 1
PERF_COUNT_SW_CPU_CLOCK = 0
PERF_SAMPLE_CALLCHAIN = 1 << 5
PERF_RECORD_SAMPLE = 9
PERF_CONTEXT_MAX = (1 << 64) - 4095
EXCLUDE_KERNEL = 1 << 5
EXCLUDE_CALLCHAIN_KERNEL = 1 << 21
DATA_HEAD = 1024

PERIOD_NS = 10_000_000
BUFFER_PAGES = 8


def open_event(tid: int, flags: int) -> int:
    attr = struct.pack("=IIQQQ8xQ16x", PERF_TYPE_SOFTWARE, 64, PERF_COUNT_SW_CPU_CLOCK, PERIOD_NS,
                       PERF_SAMPLE_CALLCHAIN, EXCLUDE_CALLCHAIN_KERNEL | flags)
    fd: int = load("libc.so.6").syscall(c_long(PERF_EVENT_OPEN[os.uname().machine]), attr,
                                        c_long(tid), c_long(-1), c_long(-1), c_long(0))
    if fd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return fd


class Sampler:
    """Nothing is ever taken out of the buffer, so the kernel stops writing when it is full."""

    def __init__(self, tid: int) -> None:
        try:
            fd = open_event(tid, 0)
        except PermissionError:
            fd = open_event(tid, EXCLUDE_KERNEL)
        try:
            self.buffer = mmap.mmap(fd, (1 + BUFFER_PAGES) * mmap.PAGESIZE)
        finally:
            os.close(fd)

    def stacks(self) -> list[tuple[int, ...]]:
        """Those so far, from the oldest."""
        found = []
        head, = struct.unpack_from("=Q", self.buffer, DATA_HEAD)
        data = self.buffer[mmap.PAGESIZE:mmap.PAGESIZE + head]
        while data:
            kind, size = struct.unpack_from("=I2xH", data)
            if kind == PERF_RECORD_SAMPLE:
                chain = memoryview(data[16:size]).cast("Q")
                found.append(tuple(ip for ip in chain if ip < PERF_CONTEXT_MAX))
            data = data[size or len(data):]
        return [stack for stack in found if stack]
