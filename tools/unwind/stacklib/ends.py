# SPDX-License-Identifier: GPL-2.0
"""Whether a recorded stack is whole and, if it is not, why."""

import enum
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import golang, roots
from .perf import Recording
from .samples import Frame, Sample

DEFAULT_MAX_STACK = 127
DEFERRED_MAX_STACK = 510


class End(enum.Enum):
    WHOLE = enum.auto()
    IN_EXEC = enum.auto()
    UNKNOWN = enum.auto()
    # The rest are cut.
    FULL = enum.auto()
    WAITING = enum.auto()
    NOT_CODE = enum.auto()
    GENERATED = enum.auto()
    GO = enum.auto()
    DEBUG_FRAME = enum.auto()
    NO_TABLE = enum.auto()
    NOT_COVERED = enum.auto()
    AT_EVENT = enum.auto()
    BAD_TABLE = enum.auto()


class Tail(NamedTuple):
    """All of a sample that says how its stack ends."""

    last: Frame | None
    depth: int
    kernel_depth: int
    is_in_exec: bool

    @classmethod
    def of(cls, sample: Sample) -> "Tail":
        return cls(sample.frames[-1] if sample.frames else None, len(sample.frames),
                   len(sample.kernel), sample.is_in_exec)


def max_stack_now() -> int:
    path = Path("/proc/sys/kernel/perf_event_max_stack")
    return int(path.read_text()) if path.exists() else DEFAULT_MAX_STACK


class Judge:
    def __init__(self, recording: Recording, tails: Iterable[Tail]) -> None:
        self.is_deferred = "defer_callchain: 1" in recording.events
        self.deepest = max((tail.depth + tail.kernel_depth for tail in tails), default=0)
        # A recording holds the limit only if it was an option, and not the sysctl.
        asked = re.findall(r"sample_max_stack: (\d+)", recording.events)
        limits = map(int, asked) if asked else (DEFAULT_MAX_STACK, max_stack_now())
        # On arm64 perf can add a frame.
        self.limits = [limit for limit in limits if asked or self.deepest <= limit + 1]

    def is_full(self, tail: Tail) -> bool:
        if self.is_deferred:
            return tail.depth >= DEFERRED_MAX_STACK
        return any(0 <= tail.depth + tail.kernel_depth - limit <= 1 for limit in self.limits)

    def cause_at(self, last: Frame, tail: Tail) -> End:
        if last.file.is_generated:
            return End.GENERATED
        file, is_certain = last.file.found
        address = file.address_of(last.offset - (tail.depth > 1)) if file else None
        if not file or not is_certain or address is None:
            return End.UNKNOWN
        if file.has_caller(address):
            if self.is_deferred:
                return End.BAD_TABLE
            # Nothing else stops a walk at the greatest depth, so the sysctl was that then.
            is_deepest = DEFAULT_MAX_STACK < self.deepest == tail.depth + tail.kernel_depth
            return End.FULL if is_deepest else End.AT_EVENT
        if golang.function_at(file, address):
            return End.GO
        if ".debug_frame" in file.sections:
            return End.DEBUG_FRAME
        # A file that was built with no tables still has the four bytes that end them.
        return End.NOT_COVERED if len(file.section(".eh_frame")) > 4 else End.NO_TABLE

    def end(self, tail: Tail) -> End:
        if not (last := tail.last):
            return End.WAITING
        # Another build is most unlikely to start its stacks at the very same place.
        file, _ = last.file.found
        if file and roots.is_outermost(file, last.file.path, last.offset, tail.depth > 1):
            return End.WHOLE
        if tail.is_in_exec:
            return End.IN_EXEC
        if not last.is_code:
            return End.NOT_CODE
        return End.FULL if self.is_full(tail) else self.cause_at(last, tail)
