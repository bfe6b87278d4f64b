# SPDX-License-Identifier: GPL-2.0
"""usage: stage.py ARCH PROGRAM FOLDER

Copies a host program into FOLDER with its loader and libraries, and prints the
path of the copy. That is edited to find them there: started through its loader, it
would see the loader in /proc/self/exe. Unlike ldd, this runs nothing, so it works
for any architecture.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import project
from project import Refusal

# By ELF class and machine: the guest that runs it, and its toolchain's name.
KINDS = {
    (2, 62): ("x86_64", "x86_64-linux-gnu"),
    (1, 3): ("x86_64", "i686-linux-gnu"),
    (2, 183): ("arm64", "aarch64-linux-gnu"),
    (2, 243): ("riscv64", "riscv64-linux-gnu"),
}

# glibc opens this one by itself, to cancel threads.
OPTIONAL = "libgcc_s.so.1"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, env=os.environ | {"LC_ALL": "C"}, text=True,
                          stdout=subprocess.PIPE).stdout


def kind_of(path: Path) -> tuple[int, int] | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(20)
    if len(head) < 20 or not head.startswith(b"\x7fELF"):
        return None
    return head[4], int.from_bytes(head[18:], "little")


def dynamic(path: Path, tag: str) -> list[str]:
    return re.findall(rf"\({tag}\).*?\[(.*)\]", output_of("readelf", "-dW", path))


def search_path(path: Path, tag: str) -> list[str]:
    origin = str(path.resolve().parent)
    return [folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
            for value in dynamic(path, tag) for folder in value.split(":")]


def libraries(program: Path, system: list[str]) -> dict[str, Path]:
    """What the loader would load, by the name that it is asked for."""
    environment = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    found: dict[str, Path] = {}
    queue: list[tuple[Path, list[str]]] = [(program, [])]
    for user, inherited in queue:
        rpath = search_path(user, "RPATH") + inherited
        folders = rpath + environment + search_path(user, "RUNPATH") + system
        for name in [*dynamic(user, "NEEDED"), OPTIONAL]:
            if name in found:
                continue
            paths = [Path(folder, name) for folder in filter(None, folders)]
            paths = [path for path in paths if kind_of(path) == kind_of(program)]
            if paths:
                found[name] = paths[0]
                queue.append((paths[0], rpath))
            elif name != OPTIONAL:
                raise Refusal(f"{user} needs {name}, which is not on this machine")
    return found


def patchelf(path: Path, *options: str | Path) -> None:
    if subprocess.run(["patchelf", *options, path]).returncode:
        raise Refusal(f"patchelf cannot edit a copy of {path.name}")


def copy(source: Path, target: Path) -> Path:
    shutil.copyfile(source, target)
    target.chmod(0o755)
    return target


def search_first(path: Path, folder: Path, source: Path) -> None:
    """An RPATH also serves the libraries that have no path of their own."""
    own = search_path(source, "RPATH") + search_path(source, "RUNPATH")
    patchelf(path, "--force-rpath", "--set-rpath", ":".join([str(folder), *own]))


def main() -> None:
    arch, name, folder = sys.argv[1:]
    program = Path(name if "/" in name else shutil.which(name) or name)
    if not program.is_file():
        raise Refusal(f"no program '{name}'; for one of Debian's, use --package")
    if not (kind := kind_of(program)):
        raise Refusal(f"{name} is not an ELF program; for a script, name its interpreter")
    if kind not in KINDS:
        raise Refusal(f"{name} is for ELF machine {kind[1]}; the guests run "
                      "x86_64, i386, arm64 and riscv64")
    guest, triple = KINDS[kind]
    if guest != arch:
        raise Refusal(f"{name} is not for {arch}; use --arch {guest}")

    staged = copy(program, Path(folder, program.name))
    if match := re.search(r"interpreter: (.*)\]", output_of("readelf", "-lW", program)):
        cached = re.findall(r"=> (.*)/", output_of("/sbin/ldconfig", "-p"))
        system = [*dict.fromkeys(cached), f"/usr/{triple}/lib"]
        loaders = list(filter(Path.is_file, map(Path, (match[1], f"/usr/{triple}{match[1]}"))))
        if not loaders:
            raise Refusal(f"{name} needs {match[1]}, which is not on this machine")
        # The program's own name could hold a colon, which would split the path.
        lib = Path(folder).with_name("libraries")
        lib.mkdir()
        for needed, path in libraries(program, system).items():
            library = copy(path, lib / Path(needed).name)
            if dynamic(path, "RUNPATH") or dynamic(path, "RPATH"):
                search_first(library, lib, path)
        patchelf(staged, "--set-interpreter", copy(loaders[0], lib / loaders[0].name))
        search_first(staged, lib, program)
    print(staged)


project.run_main(main)
