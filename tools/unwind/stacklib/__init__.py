# SPDX-License-Identifier: GPL-2.0
"""What the commands that read user stacks have in common."""


def printable(text: str) -> str:
    """The program under study chooses its own names, so they must not steer a terminal."""
    return "".join(char if char.isprintable() else "\ufffd" for char in text)
