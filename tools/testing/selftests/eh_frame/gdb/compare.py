# SPDX-License-Identifier: GPL-2.0
"""Run by gdb: compares its backtrace with the kernel's chain at random stops.

A stop is a context switch, which asks the kernel for a chain. The kernel writes
it as the thread resumes, from exactly the state that gdb saw.
"""

import ctypes
import os
import random
import re
import shlex
import shutil
import sys

import gdb

BIN = os.environ["GDB_TEST_BIN"]
sys.dont_write_bytecode = True
sys.path.insert(0, BIN)
from programs import PROGRAMS  # noqa: E402

ABIS = ["arm64"] if os.uname().machine == "aarch64" else ["x86_64", "i386"]
BUILDS = [f"{tool}-{level}" for tool in ("gcc", "g++", "clang", "clang++")
          for level in ("O0", "O2", "Os", "lto")]
LONG = os.environ.get("EH_FRAME_LONG") == "1"
STOPS_IN_BUILD = 10 if LONG else 5
STOPS_IN_PROGRAM = 175 if LONG else 10

CHAIN_MAX = 512
KERNEL_MAX_FRAMES = 510
ENTRY_SIZE = 64
STEPS_TO_RETURN = 100
CALL = re.compile(r"((notrack|bnd|addr32) +)?(call|bl\b|blr)")
RETURN = re.compile(r"((repz?|bnd) +)?ret")

# Only "different" fails a test, and only "equal" counts towards its stops.
VERDICTS = ["equal", "different", "gdb-wrong", "gdb-lost", "both-wrong", "wrong-table"]

SETTINGS = """
set pagination off
set confirm off
set debuginfod enabled off
set auto-load off
set startup-with-shell on
set disable-randomization off
set displaced-stepping off
set print frame-arguments none
set backtrace past-main on
set backtrace past-entry on
handle SIGXCPU stop nopass
"""

report = os.fdopen(3, "w")
kernel = ctypes.CDLL(f"{BIN}/{ABIS[0]}/gdb-probe.so", use_errno=True)


def run(command):
    return gdb.execute(command, to_string=True)


def say(text):
    print(text, file=report, flush=True)


def call(function, *args):
    if function(*args):
        raise OSError(ctypes.get_errno(), function.__name__)


def gdb_chain():
    """Inlined and tail-call frames are not on the stack: gdb infers them."""
    chain = []
    frame = gdb.newest_frame()
    while frame and len(chain) < KERNEL_MAX_FRAMES:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            chain.append(frame.pc())
        frame = frame.older()
    return chain


def kernel_chains():
    ips = (ctypes.c_uint64 * CHAIN_MAX)()
    chains = []
    while (length := kernel.probe_next(ips)) >= 0:
        chains.append(ips[:length])
    return chains


def entry_point():
    line = next(line for line in run("info auxv").splitlines() if "AT_ENTRY" in line)
    return int(line.split()[-1], 16)


def show(title, chain):
    say(f"# {title}: {len(chain)} frames")
    for ip in chain[:24]:
        say(f"#   {gdb.format_address(ip)} {os.path.basename(gdb.solib_name(ip) or '')}")


def in_i386_libc(ip):
    """Its string functions have wrong rows, after which gdb guesses on."""
    return (gdb.newest_frame().architecture().name() == "i386" and
            (gdb.solib_name(ip) or "").endswith("/libc.so.6"))


def step():
    """Runs one instruction. Returns 1 if it was a call, -1 if a return, else 0."""
    frame = gdb.newest_frame()
    insn = frame.architecture().disassemble(frame.pc())[0]
    run("stepi")
    if RETURN.match(insn["asm"]):
        return -1
    # i386 code calls the next instruction to learn its own address.
    called = gdb.newest_frame().pc() != insn["addr"] + insn["length"]
    return int(called and bool(CALL.match(insn["asm"])))


def chain_after_return(depth):
    """Lets the stopped function return, if it does so soon. That shows its real caller."""
    for _ in range(STEPS_TO_RETURN):
        if depth < 0:
            return gdb_chain()
        depth += step()
    return None


def judge(got, want, callers, entry):
    """Says who is at fault. Where the top frame has no FDE, or a wrong one, gdb guesses."""
    if callers and got == want[:1] + callers:
        return "gdb-wrong"
    if not 0 <= want[-1] - entry < ENTRY_SIZE:
        return "gdb-lost"
    if callers and want[1:] != callers:
        return "both-wrong"
    if got == want[:1] and in_i386_libc(want[0]):
        return "wrong-table"
    return "different"


def compare_stop(entry):
    """Returns one of VERDICTS for the stop that the thread is in."""
    want = gdb_chain()
    code = run("x/i $pc").strip()
    # A thread that is preempted on its way to the stop unwinds before it.
    chains = kernel_chains()[-1:]
    depth = step()
    chains += kernel_chains()
    got = next((chain for chain in reversed(chains) if chain[:1] == want[:1]), [])
    if got == want:
        return "equal"

    verdict = judge(got, want, chain_after_return(depth), entry)
    kernel_chains()
    say(f"# {verdict} at {code}")
    show("kernel", got)
    show("gdb", want)
    return verdict


def compare_program(title, path, args, stops, libraries=None):
    rng = random.Random(title)
    counts = dict.fromkeys(VERDICTS, 0)

    # An inferior keeps the register layout of its first process.
    run("add-inferior -no-connection")
    old = gdb.selected_inferior().num
    run(f"inferior {max(inferior.num for inferior in gdb.inferiors())}")
    run(f"remove-inferiors {old}")
    run(f"file {path}")
    run(f"set environment LD_LIBRARY_PATH {libraries or ''}")
    # gdb trusts the wrong rows of arm64's lazy binding. step_test covers that.
    run("set environment LD_BIND_NOW 1")
    # An argument can hold newlines, which would end a gdb command.
    gdb.selected_inferior().arguments = shlex.join(args)
    run("starti")
    tid = gdb.selected_inferior().pid
    entry = entry_point()
    try:
        call(kernel.probe_open, tid)
        run(f"tbreak *{entry}")
        run("continue")
        # Past the start files' code, which has no tables.
        call(kernel.probe_stop_after, tid, ctypes.c_uint64(50_000_000))
        run("continue")
        # A few stops that cannot be judged are made up for.
        for _ in range(stops + stops // 10 + 10):
            if counts["equal"] == stops:
                break
            delay = rng.randrange(1_000_000, 20_000_000)
            call(kernel.probe_stop_after, tid, ctypes.c_uint64(delay))
            run("continue")
            counts[compare_stop(entry)] += 1
    finally:
        kernel.probe_close()
        if gdb.selected_inferior().pid:
            run("kill")
    say("# " + " ".join(f"{name} {count}" for name, count in counts.items()))
    return not counts["different"] and counts["equal"] == stops


def tests(abi):
    """Yields each test's title, and the arguments of compare_program() after that."""
    for build in BUILDS:
        yield f"{abi} {build}", f"{BIN}/{abi}/gdb-{build}", [], STOPS_IN_BUILD
    for name, args in PROGRAMS:
        if abi == ABIS[0]:
            yield f"{abi} installed {name}", shutil.which(name), args, STOPS_IN_PROGRAM
        else:
            root = os.environ.get("EH_FRAME_I386_ROOT", "/nonexistent")
            # libc comes from the machine, as it must match the loader.
            yield (f"{abi} installed {name}", f"{root}/usr/bin/{name}", args, STOPS_IN_PROGRAM,
                   f"/usr/lib32:{root}/usr/lib/i386-linux-gnu")


def main():
    wanted = os.environ.get("GDB_TEST_ONLY", "")
    chosen = [test for abi in ABIS for test in tests(abi) if wanted in test[0]]
    failed = not chosen

    for setting in SETTINGS.strip().splitlines():
        run(setting)
    say(f"TAP version 13\n1..{len(chosen)}")
    for number, (title, path, *rest) in enumerate(chosen, 1):
        if not path or not os.path.exists(path):
            say(f"ok {number} {title} # SKIP no such program")
            continue
        try:
            passed = compare_program(title, path, *rest)
        except (gdb.error, OSError) as error:
            say(f"# {error}")
            passed = False
        say(f"{'ok' if passed else 'not ok'} {number} {title}")
        failed |= not passed
    gdb.execute(f"quit {int(failed)}")


main()
