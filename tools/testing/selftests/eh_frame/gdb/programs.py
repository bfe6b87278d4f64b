# SPDX-License-Identifier: GPL-2.0
"""Installed programs to stop at random. Each keeps one thread busy for ever."""

PYTHON = """
import json, re
data = {str(i): [i, {'x': 'word ' * 9}] for i in range(200)}
while True:
    re.sub(r'(\\w+) ', lambda m: m[1].upper(), json.dumps(json.loads(json.dumps(data))))
"""

SQL = """
with recursive n(i) as (select 1 union all select i + 1 from n)
select max((with recursive m(j) as (select i union all select j + 1 from m limit 40)
            select count(distinct printf('%x', j * 7919 % 101)) from m)) from n
"""

# Each is a name, and the arguments of the program with that name.
PROGRAMS = [
    ("python3", ["-c", PYTHON]),
    ("sqlite3", [":memory:", SQL]),
    ("xz", ["-T1", "-c", "/dev/urandom"]),
    ("bash", ["-c", "f() { (($1)) && f $(($1 - 1)); x=${x:0:9}$1; }; while :; do f 3; done"]),
    ("perl", ["-e", "while (1) { @a = sort { $a <=> $b } map { rand } 1..300; "
              "join(',', @a) =~ s/(\\d)7/$1/gr }"]),
    # A Rust program
    ("rg", ["-j1", "-a", "-c", r"\b\w{3}\s+\w{4}\b", "/dev/urandom"]),
]
