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

import change
import project
from absorb import absorb
from project import File, Files, Refusal, checksum
from repository import Repository
from tree import Tree, check_version

# As git am finds it.
END_OF_MESSAGE = re.compile(r"^(?:---$|--- \S|diff -|Index: )", re.MULTILINE)


def pristine(tree: Tree, stock: Path | None, name: str) -> File | None:
    """Linux's version of a file that the tree keeps no original of."""
    if stock:
        return project.read(stock / name)
    result = subprocess.run(["git", "show", f"HEAD:{name}"], cwd=tree.top,
                            capture_output=True)
    file = tree.read(name)
    return file._replace(data=result.stdout) if file and not result.returncode else None


def is_own(name: str) -> bool:
    """Whether a file that Linux lacks is kept as it is, and not in a patch."""
    return Path(name).parts[0] in project.OWN_FOLDERS and name not in project.patched_names()


def edit_history(history: list[Files], name: str, file: File, into: int) -> None:
    owners = [i for i, patch in enumerate(project.patches(), 1)
              if name in project.touched(patch)]
    if not into and not owners:
        raise Refusal(f"no patch edits {name} yet: choose one with --into")
    if name not in history[-1]:
        for files in history[into:]:
            files[name] = file
        return
    # A file that a patch creates has no earlier versions.
    born = sum(name not in files for files in history)
    versions = [files[name].data.splitlines(True) for files in history[born:]]
    absorb(versions, file.data.splitlines(True), max((into or owners[0]) - born, 0))
    for files, lines in zip(history[born:], versions):
        files[name] = files[name]._replace(data=b"".join(lines))


def rewritten_patches(old: list[Files], new: list[Files]) -> dict[Path, File]:
    texts = {}
    with tempfile.TemporaryDirectory() as temporary:
        repository = Repository(Path(temporary), new[0])
        for i, patch in enumerate(project.patches(), 1):
            before = repository.git("write-tree").strip()
            repository.add(new[i])
            names = [name for name in new[i] if new[i][name] != new[i - 1].get(name)]
            if all(new[j].get(name) == old[j].get(name)
                   for name in names + project.touched(patch) for j in (i - 1, i)):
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
    into = patch_number(args.into)
    check_version(args.tree)
    # This comes before the tree is locked, as it can run scripts/apply on it.
    stock = project.stock_tree() if args.files and not (args.tree / ".git").exists() else None
    tree = Tree(args.tree)
    if not tree.written:
        raise Refusal(f"the project is not in {args.tree}; see scripts/apply")

    originals = tree.originals()
    added = [name for name in args.files if name not in tree.written]
    for name in added:
        if not tree.read(name) or Path(name).is_absolute() or ".." in Path(name).parts:
            raise Refusal(f"{name} is not a file's path in {args.tree}")
        if file := pristine(tree, stock, name):
            originals[name] = file
        elif not into and not is_own(name):
            raise Refusal(f"{name} is in none of {', '.join(project.OWN_FOLDERS)}: "
                          "choose a patch to create it with --into")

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
        if name not in originals and is_own(name):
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
            change.prune(project.ROOT, [str(path.relative_to(project.ROOT))])
        print("updated" if file else "removed", path.relative_to(project.ROOT))
    if not changes:
        project.say("nothing to import; name any file that the project does not touch yet")
    sums = {name: sum for name, sum in tree.written.items() if name not in edited}
    sums |= {name: checksum(file) for name, file in edited.items() if file}
    kept = {name: file for name in tree.written if (file := tree.original(name))}
    change.make(tree.top, tree.record(sums, originals | kept))


project.run_main(main)
