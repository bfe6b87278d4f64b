# SPDX-License-Identifier: GPL-2.0
"""What perf says of a recording as a whole."""

import argparse
import collections
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterator

from . import Failure


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="?", default="perf.data", help="default perf.data")
    parser.add_argument("--buildid-dir", default="", metavar="DIR",
                        help="perf's cache of the files that were profiled; default ~/.debug")


def from_options(args: argparse.Namespace) -> "Recording":
    if not os.path.isfile(args.data):
        raise Failure(f"there is no recording '{args.data}'")
    if args.buildid_dir and not os.path.isdir(args.buildid_dir):
        raise Failure(f"there is no folder '{args.buildid_dir}'")
    if not shutil.which("perf"):
        raise Failure("perf is not installed")
    recording = Recording(args.data, args.buildid_dir)
    if "CALLCHAIN" not in recording.events:
        raise Failure(f"{args.data} has no stacks; record with -g")
    return recording


class Recording:
    def __init__(self, path: str, cache: str = "") -> None:
        self.path = path
        self.perf = ["perf", "--buildid-dir", cache] if cache else ["perf"]
        self.chosen_cache = cache

    def lines(self, command: str, *options: str) -> Iterator[str]:
        with subprocess.Popen([*self.perf, command, "--force", "--input", self.path, *options],
                              stdout=subprocess.PIPE) as perf:
            yield from map(os.fsdecode, perf.stdout or ())
        if perf.returncode:
            raise Failure(f"perf cannot read {self.path}")

    def ask(self, *arguments: str) -> str:
        """What perf says of itself, or of this machine."""
        return subprocess.run([*self.perf, *arguments], stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace").stdout

    @functools.cached_property
    def events(self) -> str:
        """The attributes of each event."""
        return "".join(self.lines("evlist", "--verbose"))

    @functools.cached_property
    def release(self) -> str:
        header = "".join(self.lines("script", "--header-only"))
        found = re.search(r"(?m)^# os release : (.*)", header)
        return found[1] if found else ""

    @functools.cached_property
    def build_ids(self) -> dict[str, set[str]]:
        """By path. perf reads these from the files when the recording ends."""
        ids = collections.defaultdict(set)
        for build_id, path in re.findall(r"(?m)^([0-9a-f]+) +(.*)",
                                         "".join(self.lines("buildid-list"))):
            ids[path].add(build_id)
        return ids

    @functools.cached_property
    def cache(self) -> str:
        _, _, configured = self.ask("config", "buildid.dir").strip().partition("buildid.dir=")
        return self.chosen_cache or configured or os.path.expanduser("~/.debug")

    def cached(self, build_id: str, name: str) -> str:
        return f"{self.cache}/.build-id/{build_id[:2]}/{build_id[2:]}/{name}"
