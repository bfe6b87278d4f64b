# SPDX-License-Identifier: GPL-2.0
"""Write the whole project as a series for `git am` on Linux.

patches/series says how the project's own files are grouped into commits, and
where those go among the patches. patches/parts says what each later part adds to
the files of the earlier ones.
"""

import argparse
import email.parser
import email.policy
import tempfile
from email.message import EmailMessage
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import project
from parts import Draft
from project import Files, Refusal
from repository import Repository
from tree import Tree


def parse(text: str) -> EmailMessage:
    message = email.parser.Parser(EmailMessage, policy=email.policy.default).parsestr(text)
    assert isinstance(message, EmailMessage)
    return message


def take_files(left: Files, patterns: str) -> None:
    for pattern in patterns.split():
        names = [name for name in left if fnmatch(name, pattern)]
        if not names:
            raise Refusal(f"patches/series: {pattern} matches no file left")
        for name in names:
            del left[name]


def take_patches(left: list[Path], pattern: str) -> list[Path]:
    """The patches up to the last that matches."""
    matches = [i for i, patch in enumerate(left) if fnmatch(patch.name, pattern)]
    if not matches:
        raise Refusal(f"patches/series: {pattern} matches no patch left")
    return [left.pop(0) for _ in range(matches[-1] + 1)]


class Step(NamedTuple):
    """One commit. Its files are still the finished ones."""
    commit: str
    patched: Files
    absent: set[str]
    part: Path | None


def commit_all(repository: Repository) -> list[Step]:
    files, patches = project.own_files(), project.patches()
    first, edited = parse(patches[0].read_text()), project.patched_names()
    manifest = (project.ROOT / "patches/series").read_text()
    steps = []

    def note(part: str | None = None) -> Step:
        return Step(repository.git("rev-parse", "HEAD").strip(),
                    project.read_all(repository.top, edited), set(files),
                    project.ROOT / "patches/parts" / part if part else None)

    for entry in map(parse, manifest.split("\n---\n")[1:]):
        if "Patches" in entry:
            for patch in take_patches(patches, entry["Patches"]):
                repository.git("am", str(patch))
                steps.append(note())
            steps.pop()
        else:
            repository.git("commit", "--allow-empty", f"--author={first['From']}",
                           f"--date={first['Date']}",
                           f"--message={entry['Subject']}\n\n{entry.get_payload()}")
        take_files(files, entry.get("Files", ""))
        steps.append(note(entry["Adds"]))
    if left := [*files, *(patch.name for patch in patches)]:
        raise Refusal("patches/series has no place for " + ", ".join(left))
    return steps


def files_after(step: Step, later: list[Step], own: Files) -> Files:
    """The files as they are once a step has been taken, and no later one."""
    draft = Draft(own | step.patched)
    for other in reversed(later):
        misfits = list(draft.take_part(other.part)) if other.part else []
        # Further back, a rule can be about text that a patch has yet to bring.
        if misfits and other.part and other is later[0]:
            raise Refusal(f"patches/parts/{other.part.name}: this no longer fits:\n"
                          + "\n".join(misfits))
    draft.take_files(step.absent)
    return draft.files


def commit_in_parts(repository: Repository, steps: list[Step]) -> None:
    own = project.own_files()
    repository.git("reset", "--hard", f"{steps[0].commit}^")
    for i, step in enumerate(steps):
        repository.add(files_after(step, steps[i + 1:], own))
        repository.git("commit", f"--reuse-message={step.commit}")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/export", description=__doc__)
    parser.add_argument("folder", nargs="?", default="series", type=Path,
                        help="a new or empty folder (default: series)")
    folder = parser.parse_args().folder
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty")

    originals = Tree(project.stock_tree(), read_only=True).originals()
    with tempfile.TemporaryDirectory() as temporary:
        repository = Repository(Path(temporary), originals)
        steps = commit_all(repository)
        commit_in_parts(repository, steps)
        count = len(steps)
        repository.git("format-patch", f"-{count}", "--zero-commit",
                       "--no-signature", "-o", str(folder.resolve()))
    project.say(f"wrote {count} patches; apply them with: git am {folder}/*")


project.run_main(main)
