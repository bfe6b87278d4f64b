# SPDX-License-Identifier: GPL-2.0
"""Fold an edit of a patched file into the patches that it belongs to."""

import difflib
from typing import NamedTuple

Lines = list[bytes]


class Edit(NamedTuple):
    """Lines start to end give way to new ones."""
    start: int
    end: int
    new: Lines


def edits(old: Lines, new: Lines) -> list[Edit]:
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    return [Edit(i, j, new[k:m])
            for kind, i, j, k, m in matcher.get_opcodes() if kind != "equal"]


def carry_back(edit: Edit, after: Lines, before: Lines) -> Edit | None:
    """The same edit ahead of a patch; None if it touches the patch's lines."""
    shift = 0
    for undo in edits(after, before):
        if undo.start <= edit.end and edit.start <= undo.end:
            return None
        if undo.end < edit.start:
            shift += len(undo.new) - (undo.end - undo.start)
    return Edit(edit.start + shift, edit.end + shift, edit.new)


def absorb(versions: list[Lines], edited: Lines, earliest: int) -> None:
    """Change versions, the file after each patch, to end with edited.

    An edit goes to the last patch whose lines it touches, but to none before
    versions[earliest].
    """
    # From the bottom up, so that line numbers hold.
    for last in reversed(edits(versions[-1], edited)):
        places = {len(versions) - 1: last}
        for i in range(len(versions) - 1, earliest, -1):
            if not (edit := carry_back(places[i], versions[i], versions[i - 1])):
                break
            places[i - 1] = edit
        for i, edit in places.items():
            versions[i][edit.start:edit.end] = edit.new
