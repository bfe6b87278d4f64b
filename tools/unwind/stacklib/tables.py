# SPDX-License-Identifier: GPL-2.0
"""Which code the .eh_frame of a file covers, as readelf sees it."""

import functools
import os
import re
import subprocess
from typing import NamedTuple


class Fde(NamedTuple):
    code: range
    # It leaves the return address undefined, which is how a stack is meant to end.
    is_outermost: bool


def readelf(path: str, option: str) -> str:
    return subprocess.run(
        ["readelf", "--wide", "--debug-dump=no-follow-links", option, "--", path],
        env=os.environ | {"LC_ALL": "C"}, capture_output=True, text=True, errors="replace").stdout


@functools.cache
def sections(path: str) -> set[str]:
    return set(re.findall(r"\] (\S+)", readelf(path, "--sections")))


@functools.cache
def fdes(path: str) -> list[Fde]:
    text = readelf(path, "--debug-dump=frames").partition("Contents of the .eh_frame section")[2]
    cies, found = {}, []
    for record in text.partition("Contents of the")[0].split("\n\n"):
        if cie := re.search(r"(?ms)^(\w+) \w+ \w+ CIE$.*?column: (\d+)", record):
            cies[int(cie[1], 16)] = record, rf"DW_CFA_undefined: r{cie[2]}\b"
        elif fde := re.search(r" FDE cie=(\w+) pc=(\w+)\.\.(\w+)", record):
            common, undefined = cies.get(int(fde[1], 16), ("", "$^"))
            found.append(Fde(range(int(fde[2], 16), int(fde[3], 16)),
                             bool(re.search(undefined, common + record))))
    return found


def fde_at(path: str, address: int) -> Fde | None:
    return next((fde for fde in fdes(path) if address in fde.code), None)
