# SPDX-License-Identifier: GPL-2.0
"""What a file looks like before a later part of the series has been added.

The checkout holds only the finished files. A file in patches/parts says what
one part adds to those that come before it, in lines of these kinds:

  @ GLOB...    the files that the next lines are about
  = NAME...    each definition, member or statement that uses one is left out
  + TEXT       this is left out too, whatever the white space in it,
  - TEXT       and this stands in its place

A line that changes nothing is an error, so that the file cannot go stale.
"""

import functools
import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from project import File, Files

Pattern = re.Pattern[str]
COMMENT = re.compile(r'/\*.*?\*/|//[^\n]*|"[^"\n]*"', re.DOTALL)


def code_of(lines: list[str]) -> str:
    return COMMENT.sub("", "".join(lines)).strip()


def indent(line: str) -> int:
    return len(line) - len(line.lstrip("\t"))


def split_head(lines: list[str]) -> int:
    """How many lines a comment, a declaration or a statement has, but for its body."""
    for count in range(1, len(lines)):
        text, code = "".join(lines[:count]), code_of(lines[:count])
        if text.count("/*") > text.count("*/") or code.count("(") > code.count(")"):
            continue
        if code.endswith(")") and lines[count] == "{\n":
            continue
        if not code or code.startswith("#") and not code.endswith("\\"):
            return count
        if re.search(r"([;,{})]|\belse|^[\w .+]+:)$", code):
            return count
    return len(lines)


def units(lines: list[str]) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Split C in the kernel's style into the head, body and tail of each unit."""
    while lines:
        start = end = stop = split_head(lines)
        code = code_of(lines[:start])
        if not code.startswith("#") and code.endswith(("{", ")", "else", ":")):
            while end < len(lines) and (indent(lines[end]) > indent(lines[0]) or
                                        code.endswith("{") and not
                                        lines[end].startswith("\t" * indent(lines[0]) + "}")):
                end += 1
            stop = end + code.endswith("{")
        yield lines[:start], lines[start:end], lines[end:stop]
        lines = lines[stop:]


def prune(lines: list[str], names: Pattern) -> list[str]:
    """Leave out what uses a name, any comment on it, and any control left with no body."""
    kept: list[str] = []
    comment: list[str] = []
    was_comment = False
    for head, body, tail in units(lines):
        code = code_of(head)
        if not code:
            kept += comment if was_comment else []
            was_comment = bool(head[0].strip())
            comment = head if was_comment else []
            kept += [] if was_comment else head
            continue
        was_comment = False
        inner = prune(body, names) if body else []
        if names.search(code) or (code_of(body) and not code_of(inner) and indent(head[0])):
            # At the top level, one comment can introduce a whole paragraph.
            comment = [] if indent(head[0]) else comment
            continue
        kept += comment + head + inner + tail
        comment = []
    return kept + (comment if was_comment else [])


@functools.cache
def without_names(name: str, text: str, names: Pattern) -> str:
    if name.endswith(".rst"):
        sections = re.split(r"(?m)^(?=.+\n=+\n\n)", text)
        return "".join(part for part in sections if not names.search(part.partition("\n")[0]))
    if name.endswith("Kconfig"):
        entries = re.split(r"(?m)^(?=config )", text)
        return "".join(part for part in entries if not names.search(part.partition("\n")[0]))
    if name.endswith("Makefile") or not names.search(text):
        return text
    text = re.sub(rf"(?ms)^#ifdef {names.pattern}$.*?^#endif[^\n]*\n", "", text)
    text = re.sub(rf"(?m)^ \* @{names.pattern}:.*\n( \*  +\S.*\n)*", "", text)
    return "".join(prune(text.splitlines(keepends=True), names))


def without_files(name: str, text: str, absent: set[str]) -> str:
    """Leave out the includes of files that are not there yet, and their objects."""
    def unless_absent(match: re.Match[str]) -> str:
        path = re.sub(r"\.o$", ".c", match[1])
        places = (os.path.normpath(f"{os.path.dirname(name)}/{path}"), f"include/{path}")
        return "" if absent.intersection(places) else match[0]

    if not name.endswith("Makefile"):
        return re.sub(r'(?m)^#include ["<](.*)[">]\n', unless_absent, text)
    lines = ((line, re.sub(r" (\S+\.o)\b", unless_absent, line))
             for line in text.splitlines(keepends=True))
    return "".join(new for old, new in lines if new == old or not new.endswith("+=\n"))


def tidy(text: str) -> str:
    """Remove the empty lines that leaving something out has made too many."""
    text = re.sub(r"\n{3,}", "\n\n", text).rstrip("\n") + "\n"
    return re.sub(r"(?<=\{\n)\n|\n(?=\n\t*\})", "", text)


class Draft:
    """Files from which parts are taken away, the last one first."""

    def __init__(self, files: Files) -> None:
        self.files = dict(files)

    def texts(self, globs: list[str]) -> dict[str, str]:
        return {name: file.data.decode() for name, file in self.files.items()
                if any(fnmatch(name, glob) for glob in globs)}

    def edit(self, globs: list[str], change: Callable[[str, str], str]) -> bool:
        """Returns whether any file changed."""
        changes = {name: File(tidy(new).encode()) for name, old in self.texts(globs).items()
                   if (new := change(name, old)) != old}
        self.files |= changes
        return bool(changes)

    def take_files(self, absent: set[str]) -> None:
        self.files = {name: file for name, file in self.files.items() if name not in absent}
        self.edit(["arch/*", "include/*", "kernel/*", "mm/*"],
                  lambda name, text: without_files(name, text, absent))

    def take_names(self, globs: list[str], words: list[str]) -> bool:
        used = set(re.findall(r"\w+", "".join(self.texts(globs).values())))
        names = re.compile(r"\b(?:" + "|".join(words) + r")\b")
        changed = self.edit(globs, lambda name, text: without_names(name, text, names))
        return changed and used.issuperset(words)

    def take_text(self, globs: list[str], new: str, old: str) -> bool:
        pattern = r"\s+".join(map(re.escape, new.split()))
        if not old:
            pattern = rf"(?m)^[ \t]*{pattern}\n|\s*{pattern}"
        return self.edit(globs, lambda _, text: re.sub(pattern, lambda _: old, text))

    def take_part(self, path: Path) -> Iterator[str]:
        """Follow the rules in a part's file. Yields those that do not fit."""
        globs: list[str] = []
        for rule in re.finditer(r"(?m)^([@=]) (.*)|^((?:\+.*\n)+)((?:-.*\n)*)", path.read_text()):
            new, old = (re.sub(r"(?m)^[+-] ?", "", text or "").strip() for text in rule.group(3, 4))
            if rule[1] == "@":
                globs = rule[2].split()
            elif not (self.take_names(globs, rule[2].split()) if rule[1] else
                      self.take_text(globs, new, old)):
                yield rule[0].rstrip()
