# SPDX-License-Identifier: GPL-2.0
import json
import re


def tree(depth: int) -> object:
    if not depth:
        return "leaf 12.5 ab@example.org"
    return {f"key{i}": [tree(depth - 1), i * 0.5] for i in range(3)}


for _ in range(25):
    text = json.dumps(tree(6))
    assert json.loads(re.sub(r"(\w+)@(\w+)", r"\2 at \1", text))
