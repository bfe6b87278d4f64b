# SPDX-License-Identifier: GPL-2.0
"""The project as a change to Linux: its own files, and its patches."""

import hashlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
NAME = Path(sys.argv[0]).stem.removesuffix("_command")
LINUX_SERIES = "7.3"
OWN_FOLDERS = ("Documentation", "arch", "include", "kernel", "mm", "tools")
LITTER = re.compile(r"(^|/)(__pycache__|\.mypy_cache)/"
                    r"|(~|\.(o|cmd|orig|rej|swp))$")


class Refusal(Exception):
    """A reason to stop, worded for the user."""


class File(NamedTuple):
    data: bytes
    executable: bool = False


# By path from the top of a Linux tree.
Files = dict[str, File]


def checksum(file: File) -> str:
    return hashlib.sha256(file.data).hexdigest()


def read(path: Path) -> File | None:
    if not path.is_file():
        return None
    return File(path.read_bytes(), bool(path.stat().st_mode & 0o100))


def write(path: Path, file: File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.data)
    mode = path.stat().st_mode & 0o666
    path.chmod(mode | (mode & 0o444) >> 2 if file.executable else mode)


def read_all(top: Path, names: Iterable[str]) -> Files:
    """Those of the named files that exist."""
    return {name: file for name in names if (file := read(top / name))}


def names_below(top: Path, folder: str) -> list[str]:
    names = (str(path.relative_to(top)) for path in (top / folder).rglob("*")
             if path.is_file())
    return sorted(name for name in names if not LITTER.search(name))


def own_files() -> Files:
    return read_all(ROOT, (name for folder in OWN_FOLDERS
                           for name in names_below(ROOT, folder)))


def patches() -> list[Path]:
    return sorted((ROOT / "patches").glob("*.patch"))


def touched(patch: Path) -> list[str]:
    return re.findall(r"^\+\+\+ b/(\S+)", patch.read_text(), re.MULTILINE)


def patched_names() -> list[str]:
    return sorted({name for patch in patches() for name in touched(patch)})


def history(originals: Files) -> list[Files]:
    """The patched files as Linux has them, and then after each patch."""
    versions = [originals]
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        for name, file in originals.items():
            write(top / name, file)
        for patch in patches():
            # Stable releases edit lines near ours. Two lines of context still place a hunk.
            result = subprocess.run(
                ["patch", "-p1", "--force", "--fuzz=1", "--reject-file=-",
                 "--no-backup-if-mismatch", "--input", patch],
                cwd=top, text=True, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT)
            if result.returncode:
                raise Refusal(f"patches/{patch.name} does not apply:\n"
                              + result.stdout.rstrip())
            versions.append(versions[-1] | read_all(top, touched(patch)))
    return versions


def stock_tree() -> Path:
    """The pristine Linux tree of scripts/run, fetched if need be."""
    result = subprocess.run(
        ["bash", "-c", '. "$1" && need_package_list build && stock_tree',
         NAME, ROOT / "scripts/lib/common.sh"],
        stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise Refusal("there is no Linux tree to work from")
    return Path(result.stdout.strip())


def say(message: str) -> None:
    print(f"{NAME}: {message}", file=sys.stderr)


def run_main(main: Callable[[], None]) -> None:
    try:
        main()
    except (Refusal, OSError) as error:
        say(str(error))
        sys.exit(1)
