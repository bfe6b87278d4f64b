# SPDX-License-Identifier: GPL-2.0
"""Write the whole project as a series for `git am` on Linux.

patches/series says how the project's own files are grouped into commits, and
where those go among the patches. Each file arrives whole.
"""

import argparse
import email.parser
import email.policy
import tempfile
from email.message import EmailMessage
from fnmatch import fnmatch
from pathlib import Path

import project
from project import Files, Refusal
from repository import Repository
from tree import Tree


def parse(text: str) -> EmailMessage:
    message = email.parser.Parser(EmailMessage, policy=email.policy.default).parsestr(text)
    assert isinstance(message, EmailMessage)
    return message


def take_files(left: Files, patterns: str) -> Files:
    taken: Files = {}
    for pattern in patterns.split():
        names = [name for name in left if fnmatch(name, pattern)]
        if not names:
            raise Refusal(f"patches/series: {pattern} matches no file left")
        taken |= {name: left.pop(name) for name in names}
    return taken


def take_patches(left: list[Path], pattern: str) -> list[Path]:
    """The patches up to the last that matches."""
    matches = [i for i, patch in enumerate(left) if fnmatch(patch.name, pattern)]
    if not matches:
        raise Refusal(f"patches/series: {pattern} matches no patch left")
    return [left.pop(0) for _ in range(matches[-1] + 1)]


def commit_all(repository: Repository) -> list[str]:
    """Returns the commits that fix Linux's deferred core."""
    files, patches = project.own_files(), project.patches()
    first = parse(patches[0].read_text())
    manifest = (project.ROOT / "patches/series").read_text()
    fixes = []

    for entry in map(parse, manifest.split("\n---\n")[1:]):
        before = repository.git("rev-parse", "HEAD").strip()
        if "Patches" in entry:
            # As much context as project.history() asks for.
            repository.git("am", "-C2", *map(str, take_patches(patches, entry["Patches"])))
        else:
            repository.git("commit", "--allow-empty", f"--author={first['From']}",
                           f"--date={first['Date']}",
                           f"--message={entry['Subject']}\n\n{entry.get_payload()}")
        if "Files" in entry:
            repository.add(take_files(files, entry["Files"]))
            repository.git("commit", "--amend", "--no-edit")
        if entry["Series"] == "deferred":
            fixes += repository.git("rev-list", "--reverse", f"{before}..").split()
    if left := [*files, *(patch.name for patch in patches)]:
        raise Refusal("patches/series has no place for " + ", ".join(left))
    return fixes


def main() -> None:
    parser = argparse.ArgumentParser("scripts/export", description=__doc__)
    parser.add_argument("folder", nargs="?", default="series", type=Path,
                        help="a new or empty folder (default: series)")
    parser.add_argument("--deferred", action="store_true",
                        help="write only the fixes to Linux's deferred unwinding, which "
                             "need nothing else")
    options = parser.parse_args()
    folder = options.folder
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty")

    originals = Tree(project.stock_tree(), read_only=True).originals()
    with tempfile.TemporaryDirectory() as temporary:
        repository = Repository(Path(temporary), originals)
        linux = repository.git("rev-parse", "HEAD").strip()
        fixes = commit_all(repository)
        if options.deferred:
            repository.git("reset", "--hard", linux)
            repository.git("cherry-pick", *fixes)
        count = int(repository.git("rev-list", "--count", f"{linux}.."))
        repository.git("format-patch", f"-{count}", "--zero-commit",
                       "--no-signature", "-o", str(folder.resolve()))
    project.say(f"wrote {count} patches; apply them with: git am {folder}/*")


project.run_main(main)
