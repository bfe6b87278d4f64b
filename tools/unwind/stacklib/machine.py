# SPDX-License-Identifier: GPL-2.0
"""Which unwinder the machine had that made a recording."""

import enum
import os
import re
from pathlib import Path

from .files import is_same_id
from .samples import KERNEL_PID, Reader

KERNEL = "[kernel.kallsyms]"
MODULE = re.compile(r"\[unwind_eh_frame\]|/unwind_eh_frame\.ko")
# kallsyms has a module's name after each of its symbols.
BUILT_IN = re.compile(rb"(?m) unwind_user_eh_frame$")


class Unwinder(enum.Enum):
    PATCHED = "with the patched kernel"
    MODULE = "with the module"
    NEITHER = "with neither the module nor the patched kernel"
    UNKNOWN = "on a kernel that may or may not have had the unwinder"


def is_built_in(reader: Reader) -> bool | None:
    """From that kernel's symbols: those in perf's cache, or else the running one's."""
    recording = reader.recording
    ids = {file.build_id for path, file in reader.mapped[KERNEL_PID].items()
           if path.startswith(KERNEL) and file.build_id} or recording.build_ids[KERNEL]
    sources = [Path(recording.cached(each, "kallsyms")) for each in ids]
    running = recording.ask("buildid-list", "--kernel").strip()
    if (any(is_same_id(each, running) for each in ids) if ids else
            recording.release == os.uname().release):
        sources.append(Path("/proc/kallsyms"))
    for source in sources:
        if os.access(source, os.R_OK):
            return bool(BUILT_IN.search(source.read_bytes()))
    return True if recording.release.endswith("-eh-frame") else None


def unwinder_of(reader: Reader) -> Unwinder:
    """The reader must have come to the end of the recording."""
    # perf lists the modules that were loaded, if it may see their addresses.
    listed = reader.mapped[KERNEL_PID]
    if any(map(MODULE.search, listed)):
        return Unwinder.MODULE
    if built_in := is_built_in(reader):
        return Unwinder.PATCHED
    return Unwinder.NEITHER if listed and built_in is False else Unwinder.UNKNOWN
