# SPDX-License-Identifier: GPL-2.0
"""Carry edits made in a patched Linux tree back into the project.

The project's own files are copied. An edit of one of Linux's goes into the last
patch whose lines it touches, or else the first patch to that file.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import project
from absorb import absorb
from project import File, Files, Refusal
from repository import Repository
from tree import Tree, checksum

# As git am finds it.
END_OF_MESSAGE = re.compile(r"^(?:---$|--- \S|diff -|Index: )", re.MULTILINE)


def pristine(tree: Tree, name: str) -> File | None:
    """Linux's version of a file that the tree keeps no original of."""
    if not (tree.top / ".git").exists():
        return project.read(project.stock_tree() / name)
    result = subprocess.run(["git", "show", f"HEAD:{name}"], cwd=tree.top,
                            capture_output=True)
    file = tree.read(name)
    return file._replace(data=result.stdout) if file and not result.returncode else None


def edit_history(history: list[Files], name: str, file: File, into: int) -> None:
    owners = [i for i, patch in enumerate(project.patches(), 1)
              if name in project.touched(patch)]
    if not into and not owners:
        raise Refusal(f"no patch edits {name} yet: choose one with --into")
    versions = [files[name].data.splitlines(True) for files in history]
    absorb(versions, file.data.splitlines(True), into or owners[0])
    for files, lines in zip(history, versions):
        files[name] = files[name]._replace(data=b"".join(lines))


def rewritten_patches(old: list[Files], new: list[Files]) -> dict[Path, File]:
    texts = {}
    with tempfile.TemporaryDirectory() as temporary:
        repository = Repository(Path(temporary), new[0])
        for i, patch in enumerate(project.patches(), 1):
            before = repository.git("write-tree").strip()
            repository.add(new[i])
            if all(new[i - 1][name] == old[i - 1][name] and new[i][name] == old[i][name]
                   for name in new[i]
                   if new[i][name] != new[i - 1][name] or name in project.touched(patch)):
                continue
            diff = repository.git("diff", "--cached", "--stat=72", "--patch", before)
            if not diff:
                raise Refusal(f"that would leave patches/{patch.name} empty")
            message = END_OF_MESSAGE.split(patch.read_text())[0].rstrip()
            texts[patch] = File(f"{message}\n---\n{diff}".encode())
    return texts


def patch_number(prefix: str | None) -> int:
    numbers = [i for i, patch in enumerate(project.patches(), 1)
               if prefix and patch.name.startswith(Path(prefix).name)]
    if prefix and len(numbers) != 1:
        raise Refusal(f"{len(numbers)} patches have a name that starts '{prefix}'")
    return numbers[0] if prefix else 0


def main() -> None:
    parser = argparse.ArgumentParser("scripts/import", description=__doc__)
    parser.add_argument("tree", metavar="KERNEL_TREE", type=Path)
    parser.add_argument("files", metavar="FILE", nargs="*",
                        help="a file that the project does not touch yet, "
                        "by its path in the tree")
    parser.add_argument("--into", metavar="PATCH",
                        help="put edits in this patch (as '0003'), unless they "
                        "touch a later one's lines")
    args = parser.parse_intermixed_args()
    tree, into = Tree(args.tree), patch_number(args.into)
    if not tree.written:
        raise Refusal(f"the project is not in {args.tree}; see scripts/apply")

    originals = tree.originals()
    added = [name for name in args.files if name not in tree.written]
    for name in added:
        if not tree.read(name) or Path(name).is_absolute() or ".." in Path(name).parts:
            raise Refusal(f"{name} is not a file's path in {args.tree}")
        if file := pristine(tree, name):
            originals[name] = file
        elif Path(name).parts[0] not in project.OWN_FOLDERS:
            raise Refusal(f"{name} is in none of " + ", ".join(project.OWN_FOLDERS))

    old = project.history(originals)
    ours = project.own_files() | old[-1]
    edited = {name: tree.read(name) for name in [*tree.written, *added]}
    edited = {name: file for name, file in edited.items()
              if not file or checksum(file) != tree.written.get(name)}

    new = [dict(files) for files in old]
    changes: dict[Path, File | None] = {}
    for name, file in edited.items():
        if file == ours.get(name):
            continue
        if name not in added and (name not in ours or checksum(ours[name]) != tree.written[name]):
            raise Refusal(f"{name} has changed both here and in {args.tree}")
        if name not in originals:
            changes[project.ROOT / name] = file
        elif file:
            edit_history(new, name, file, into)
        else:
            raise Refusal(f"{name} is missing from {args.tree}")
    changes |= rewritten_patches(old, new)

    for path, file in changes.items():
        if file:
            project.write(path, file)
        else:
            path.unlink()
        print("updated" if file else "removed", path.relative_to(project.ROOT))
    if not changes:
        project.say("nothing to import; name any file that the project does not touch yet")
    sums = {name: sum for name, sum in tree.written.items() if name not in edited}
    sums |= {name: checksum(file) for name, file in edited.items() if file}
    kept = {name: file for name in tree.written if (file := tree.original(name))}
    tree.change(tree.record(sums, originals | kept))


project.run_main(main)
