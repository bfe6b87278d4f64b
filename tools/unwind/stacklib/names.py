# SPDX-License-Identifier: GPL-2.0
"""Names for the addresses of a live process, found without attaching to it."""

import bisect
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import Failure, elf, golang, roots


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    name: str


class Place(NamedTuple):
    """What is at an address. The function's name is still mangled, and may be empty."""

    function: str = ""
    file: str = ""
    # In the file, as it was linked.
    address: int | None = None
    sources: tuple[elf.Source, ...] = ()


def demangle(symbols: Iterable[str]) -> dict[str, str]:
    """Those that are C++'s or Rust's."""
    mangled = sorted({name for name in symbols if re.fullmatch(r"_[ZR][\w.$]+", name, re.ASCII)})
    if not mangled:
        return {}
    if not shutil.which("c++filt"):
        raise Failure("c++filt is not installed; it comes with binutils")
    plain = subprocess.run(["c++filt", "--no-verbose"], input="\n".join(mangled) + "\n",
                           stdout=subprocess.PIPE, text=True, errors="replace").stdout
    return dict(zip(mangled, plain.split("\n")))


class AddressSpace:
    def __init__(self, tid: int) -> None:
        self.proc = Path(f"/proc/{tid}")
        lines = re.findall(r"(?m)^(\w+)-(\w+) \S+ (\w+) \S+ \d+ *(.*)",
                           os.fsdecode((self.proc / "maps").read_bytes()))
        self.mappings = [Mapping(int(start, 16), int(end, 16), int(offset, 16), name)
                         for start, end, offset, name in lines]
        self.files: dict[Mapping, elf.Elf | None] = {}

    def mapping_at(self, address: int) -> Mapping | None:
        i = bisect.bisect_right(self.mappings, address, key=lambda mapping: mapping.start) - 1
        return self.mappings[i] if i >= 0 and address < self.mappings[i].end else None

    def read_file(self, mapping: Mapping) -> elf.Elf | None:
        """What is mapped, even if it is deleted or in another mount namespace."""
        if mapping.name == "[vdso]":
            copy = os.memfd_create("vdso")
            with open(self.proc / "mem", "rb") as memory:
                os.write(copy, os.pread(memory.fileno(), mapping.end - mapping.start,
                                        mapping.start))
            return elf.read(f"/proc/self/fd/{copy}")
        root = f"{self.proc}/root"
        # Only an administrator may follow these links.
        link = f"{self.proc}/map_files/{mapping.start:x}-{mapping.end:x}"
        return elf.read(link if os.path.isfile(link) else root + mapping.name, mapping.name, root)

    def file_of(self, mapping: Mapping) -> elf.Elf | None:
        if mapping not in self.files:
            try:
                self.files[mapping] = self.read_file(mapping)
            except OSError:
                self.files[mapping] = None
        return self.files[mapping]

    @functools.cached_property
    def generated(self) -> list[tuple[range, str]]:
        """The map that a JIT writes for perf, from its last line, which replaces earlier ones."""
        try:
            status = (self.proc / "status").read_bytes()
            pid = re.findall(rb"(?m)^(?:Tgid|NStgid):.*\b(\d+)$", status)[-1]
            path = self.proc / f"root/tmp/perf-{int(pid)}.map"
            text = path.read_text(errors="replace") if path.is_file() else ""
        except OSError:
            return []
        lines = re.findall(r"(?mi)^(?:0x)?([0-9a-f]+) (?:0x)?([0-9a-f]+) (.*)", text)
        return [(range(int(start, 16), int(start, 16) + int(size, 16)), name)
                for start, size, name in reversed(lines)]

    def place(self, address: int, with_sources: bool) -> Place:
        if not (mapping := self.mapping_at(address)):
            return Place()
        name = mapping.name or "[anonymous]"
        file = self.file_of(mapping)
        linked = file.address_of(address - mapping.start + mapping.offset) if file else None
        if not file or linked is None:
            return Place(next((each for code, each in self.generated if address in code), ""), name)
        return Place(golang.function_at(file, linked) or file.symbol(linked), name, linked,
                     tuple(file.sources(linked)) if with_sources else ())

    def is_outermost(self, address: int, is_caller: bool) -> bool | None:
        """None if the file that would tell cannot be read."""
        if not (mapping := self.mapping_at(address - is_caller)):
            return False
        if not (file := self.file_of(mapping)):
            return None if mapping.name.startswith("/") else False
        return roots.is_outermost(file, mapping.name, address - mapping.start + mapping.offset,
                                  is_caller)
