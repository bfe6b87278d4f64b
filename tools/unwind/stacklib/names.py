# SPDX-License-Identifier: GPL-2.0
"""Names for the addresses of a live process, found without attaching to it."""

import bisect
import collections
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import elf


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    name: str


class Name(NamedTuple):
    function: str
    file: str


def mappings(proc: Path) -> list[Mapping]:
    lines = re.findall(r"(?m)^(\w+)-(\w+) \S+ (\w+) \S+ \d+ *(.*)",
                       os.fsdecode((proc / "maps").read_bytes()))
    return [Mapping(int(start, 16), int(end, 16), int(offset, 16), name)
            for start, end, offset, name in lines]


def file_of(proc: Path, mapping: Mapping, scratch: str) -> str:
    """A path to what is mapped, even if it is deleted or in another mount namespace."""
    if mapping.name == "[vdso]":
        copy = Path(scratch, "vdso")
        copy.write_bytes(elf.read_at(f"{proc}/mem", mapping.start, mapping.end - mapping.start))
        return str(copy)
    # Only an administrator may follow these links.
    link = f"{proc}/map_files/{mapping.start:x}-{mapping.end:x}"
    return link if os.path.isfile(link) else f"{proc}/root{mapping.name}"


def functions_in_file(path: str, mapping: Mapping, addresses: list[int]) -> dict[int, str]:
    file = elf.read(path)
    if not file:
        return {}
    linked = [file.address_of(address - mapping.start + mapping.offset) or 0
              for address in addresses]
    # Given a process in place of a file, eu-addr2line would attach to it.
    lines = subprocess.run(
        ["eu-addr2line", "--demangle", "--symbols", "--executable", path],
        input="".join(f"{address:#x}\n" for address in linked),
        capture_output=True, text=True, errors="replace").stdout.split("\n")
    # Each symbol is followed by a line of source. Where there is none, the section stands in.
    return {address: f"{place:#x}" if re.match(r"\(.*\)\+0x|\?\?", symbol) else
            re.sub(r"(@.*)?(\+0x\w+)?$", "", symbol)
            for address, place, symbol in zip(addresses, linked, lines[::2])}


def generated_functions(proc: Path, addresses: list[int]) -> dict[int, str]:
    """From the map that a JIT writes for perf, where later lines replace earlier ones."""
    pid = re.findall(rb"(?m)^(?:Tgid|NStgid):.*\b(\d+)$", (proc / "status").read_bytes())[-1]
    path = proc / f"root/tmp/perf-{int(pid)}.map"
    if not path.is_file() or not os.access(path, os.R_OK):
        return {}
    lines = re.findall(r"(?mi)^(?:0x)?([0-9a-f]+) (?:0x)?([0-9a-f]+) (.*)",
                       path.read_text(errors="replace"))
    ranges = [(int(start, 16), int(size, 16), name) for start, size, name in lines]
    return {address: name for start, size, name in ranges
            for address in addresses[bisect.bisect_left(addresses, start):
                                     bisect.bisect_left(addresses, start + size)]}


def find(tid: int, addresses: Iterable[int]) -> dict[int, Name]:
    """Those of the addresses that are in a mapping of the thread."""
    proc = Path(f"/proc/{tid}")
    maps = mappings(proc)
    wanted = sorted(set(addresses))
    inside = collections.defaultdict(list)
    for address in wanted:
        i = bisect.bisect_right(maps, address, key=lambda mapping: mapping.start) - 1
        if i >= 0 and address < maps[i].end:
            inside[maps[i]].append(address)

    names = {}
    generated = generated_functions(proc, wanted)
    with tempfile.TemporaryDirectory() as scratch:
        for mapping, own in inside.items():
            functions = generated | functions_in_file(file_of(proc, mapping, scratch), mapping, own)
            for address in own:
                names[address] = Name(functions.get(address, "??"),
                                      os.path.basename(mapping.name) or "[anonymous]")
    return names
