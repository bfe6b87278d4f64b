# SPDX-License-Identifier: GPL-2.0
"""Put the project into a Linux tree, or bring it up to date there.

A tree that cannot be patched is left as it was. After an interruption,
run the command again, or with --remove.
"""

import argparse
from pathlib import Path

import change
import project
from project import checksum
from tree import Tree


def main() -> None:
    parser = argparse.ArgumentParser("scripts/apply", description=__doc__)
    parser.add_argument("tree", metavar="KERNEL_TREE", type=Path)
    parser.add_argument("--check", action="store_true",
                        help="only find out whether it would work")
    parser.add_argument("--force", action="store_true",
                        help="overwrite edits made in the tree")
    parser.add_argument("--remove", action="store_true",
                        help="take the project out again")
    args = parser.parse_args()

    tree = Tree(args.tree, read_only=args.check, force=args.force)
    originals = {} if args.remove else tree.originals()
    own = {} if args.remove else project.own_files()
    files = {} if args.remove else own | project.history(originals)[-1]
    wanted = {name: tree.original(name) for name in tree.written} | files

    changing = [name for name in sorted(wanted)
                if tree.read(name) != wanted[name]]
    if taken := [name for name in changing
                 if name in own and tree.original(name)]:
        raise project.Refusal(f"{args.tree} has its own " + ", ".join(taken))
    if not args.force and (edited := list(filter(tree.is_edited, changing))):
        raise project.Refusal(
            f"edited in {args.tree}: {', '.join(edited)}\n"
            "keep the edits with scripts/import, or drop them with --force")
    if args.check:
        return

    sums = {name: checksum(file) for name, file in files.items()}
    change.make(tree.top, wanted | tree.record(sums, originals))
    if changing:
        project.say(f"files changed in {args.tree}: {len(changing)}")


project.run_main(main)
