# SPDX-License-Identifier: GPL-2.0
"""Loops for ever, 100 calls deep."""


def down(depth: int) -> int:
    if depth:
        return down(depth - 1)
    print("ready", flush=True)
    while True:
        depth * depth


down(99)
