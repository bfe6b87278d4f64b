# SPDX-License-Identifier: GPL-2.0
"""Installed programs to stop at random.

Each keeps one thread busy, in short rounds that end with a write(). Its work
depends on nothing but its arguments and environment.
"""

# It imports nothing from a file, as that may or may not have been compiled before.
PYTHON = """
import _json, marshal, posix
data = {str(i): [i, {'x': 'word ' * 2}] for i in range(3)}
while True:
    copy = marshal.loads(marshal.dumps(eval(repr(data))))
    words = sorted(f'{copy}'.split(), key=lambda word: word.upper()[::-1])
    posix.write(1, _json.encode_basestring(' '.join(words)).encode())
"""

# A row is wide enough to fill the output buffer.
SQL = """
with recursive n(i) as (select 1 union all select i + 1 from n)
select printf('%5000d', (with recursive m(j) as (select i union all select j + 1 from m limit 8)
                         select count(distinct printf('%x', j * 7919 % 101)) from m)) from n
"""

BASH = "f() { (($1)) && f $(($1 - 1)); x=${x:0:9}$1; }; while :; do f 3; echo $x; done"

PERL = r"""
srand $ENV{EH_FRAME_SEED};
while (1) {
    @a = sort { $a <=> $b } map { rand } 1..6;
    syswrite STDOUT, join(',', @a) =~ s/(\d)7/$1/gr;
}
"""


def programs(files):
    """Each is a name, and the arguments of the program with that name.

    A program that reads files takes one for each round.
    """
    return [
        ("python3", ["-S", "-B", "-c", PYTHON]),
        ("sqlite3", ["-init", "/dev/null", ":memory:", SQL]),
        ("xz", ["-T1", "--lzma2=dict=4KiB", "-c", *files]),
        ("bash", ["-c", BASH]),
        ("perl", ["-e", PERL]),
        # A Rust program
        ("rg", ["-j1", "-a", "-c", "--include-zero", "--line-buffered",
                r"\b\w{3}\s+\w{4}\b", *files]),
    ]
