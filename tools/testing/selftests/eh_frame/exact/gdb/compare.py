# SPDX-License-Identifier: GPL-2.0
"""Run by gdb: compares its backtrace with the kernel's chain at random stops.

A stop is a context switch, which asks the kernel for a chain. The kernel writes
it as the thread resumes, from exactly the state that gdb saw.

The stops are a number of steps apart, and the seed decides those numbers, the
programs' input, and where their stacks and libraries lie. So the same seed gives
the same stops, whichever other tests run.
"""

import collections
import contextlib
import ctypes
import os
import random
import resource
import shlex
import shutil
import sys
import tempfile
import zlib

import gdb

BIN = os.environ["GDB_TEST_BIN"]
sys.dont_write_bytecode = True
sys.path.insert(0, BIN)
import ksft  # noqa: E402
from programs import programs  # noqa: E402

ABIS = ["arm64"] if os.uname().machine == "aarch64" else ["x86_64", "i386"]
BUILDS = [f"{tool}-{level}" for tool in ("gcc", "g++", "clang", "clang++")
          for level in ("O0", "O2", "Os", "lto")]
LONG = os.environ.get("EH_FRAME_LONG") == "1"
SHOW = bool(os.environ.get("EH_FRAME_SHOW"))
STOPS_IN_BUILD = 10 if LONG else 5
STOPS_IN_PROGRAM = 175 if LONG else 10

THROW = "_Unwind_RaiseException"
STEPS_IN_MOVE = 100
STEPS_TO_RETURN = 2000
CHAIN_MAX = 512
KERNEL_MAX_FRAMES = 510
INPUT_SIZE = 512
INPUT_FILES = 6 * STOPS_IN_PROGRAM + 100

SETTINGS = """
set pagination off
set confirm off
set breakpoint pending on
set debuginfod enabled off
set auto-load off
set startup-with-shell on
set disable-randomization on
set displaced-stepping off
set print frame-arguments none
set backtrace past-main on
set backtrace past-entry on
"""

Test = collections.namedtuple("Test", "abi name path args stops libraries", defaults=[()])
Ips = ctypes.c_uint64 * CHAIN_MAX

sys.stdout = os.fdopen(3, "w", buffering=1)
probe = ctypes.CDLL(f"{BIN}/{ABIS[0]}/gdb-probe.so", use_errno=True)
probe.probe_seed.restype = ctypes.c_uint
probe.probe_is_whole.restype = ctypes.c_bool
probe.probe_known_error.restype = ctypes.c_char_p
SEED = probe.probe_seed()


def run(command):
    return gdb.execute(command, to_string=True)


def call(function, *args):
    if function(*args):
        raise OSError(ctypes.get_errno(), function.__name__)


def newest_frame():
    """gdb does not know that the probe has moved the program on."""
    run("maintenance flush register-cache")
    run("maintenance flush dcache")
    return gdb.newest_frame()


def gdb_chain():
    """Inlined and tail-call frames are not on the stack: gdb infers them."""
    chain = []
    frame = newest_frame()
    while frame and len(chain) < KERNEL_MAX_FRAMES:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            chain.append(frame.pc())
        frame = frame.older()
    return chain


def kernel_chains():
    ips = Ips()
    chains = []
    while (length := probe.probe_next(ips)) >= 0:
        chains.append(ips[:length])
    return chains


@contextlib.contextmanager
def recording():
    call(probe.probe_record, True)
    yield
    call(probe.probe_record, False)


def place(ip):
    return f"{gdb.format_address(ip)} {os.path.basename(gdb.solib_name(ip) or '')}"


def show(title, chain):
    ksft.print_msg(f"{title}: {len(chain)} frames")
    for ip in chain[:24]:
        ksft.print_msg(f"  {place(ip)}")


def step():
    """Runs one instruction. Returns 1 if it was a call, -1 if a return, else 0."""
    depth = ctypes.c_int()
    call(probe.probe_step, ctypes.byref(depth))
    return depth.value


def is_whole(chain):
    return probe.probe_is_whole(Ips(*chain), len(chain))


def callers_seen_later(depth, was_lost):
    """Runs on, and yields what gdb then takes for the callers of the stopped function.

    A return shows the real caller, but can be far off. So if gdb was lost at the stop,
    it is also asked at each later instruction of the same call. A wrong row can also lead
    it to the entry point by luck, and then only what it says at most of them counts.
    """
    answers = []
    for _ in range(STEPS_TO_RETURN):
        if depth < 0:
            yield gdb_chain()
            return
        if depth == 0:
            answers.append(gdb_chain()[1:])
            if was_lost:
                yield answers[-1]
        depth += step()
    if answers and 2 * answers.count(answers[-1]) > len(answers):
        yield answers[-1]


def known_error(abi, got, want):
    """Past a wrong row each side guesses in its own way. Up to it, they must agree."""
    for i, (ours, theirs) in enumerate(zip(got, want)):
        if ours != theirs:
            break
        if name := probe.probe_known_error(abi.encode(), ctypes.c_uint64(ours), i == 0):
            return name.decode()
    return None


class Comparison:
    def __init__(self, abi):
        self.abi = abi
        self.verdicts = collections.Counter()
        self.chains = []
        self.received = []

    def judge(self, got, want, depth):
        if got == want:
            return "equal"
        if name := known_error(self.abi, got, want):
            return f"known ({name})"
        for callers in callers_seen_later(depth, not is_whole(want)):
            if is_whole(callers) and got == want[:1] + callers:
                return "gdb-wrong"
        return "different"

    def stop(self):
        """Judges the stop that the thread is in. That takes a step(), whose result it returns."""
        want = gdb_chain()
        # A thread that is preempted on its way to a stop unwinds before it. So the
        # chain can be the last of those that were read at the stop before.
        self.received = (self.received + kernel_chains())[-1:]
        depth = step()
        self.received += kernel_chains()
        got = next((chain for chain in reversed(self.received) if chain[:1] == want[:1]), [])

        verdict = self.judge(got, want, depth)
        self.verdicts[verdict] += 1
        # Where gdb is lost, its callers can be any words, such as the stack's random canary.
        self.chains.append(want if verdict == "equal" else want[:1])
        if SHOW or verdict == "different":
            ksft.print_msg(f"stop {len(self.chains)}: {verdict} at {place(want[0])}")
        if verdict == "different" or (SHOW and verdict != "equal"):
            show("kernel", got)
            show("gdb", want)
        return depth

    def report(self):
        counts = ", ".join(f"{count} {name}" for name, count in self.verdicts.items())
        ksft.print_msg(f"{counts}; the stops' checksum is {self.checksum():08x}")

    def checksum(self):
        return zlib.crc32(repr(self.chains).encode())


def start(test, rng):
    """Runs the program to the end of its first round."""
    # An inferior keeps the register layout of its first process.
    run("add-inferior -no-connection")
    old = gdb.selected_inferior().num
    run(f"inferior {max(inferior.num for inferior in gdb.inferiors())}")
    run(f"file {test.path}")
    # An argument can hold newlines, which would end a gdb command. Each program opens its
    # own output, as xz sets O_NONBLOCK on it, and takes another path if that is set already.
    gdb.selected_inferior().arguments = f"{shlex.join(test.args)} >/dev/null"

    # With the kernel's own randomization off, the stack's limit says where the
    # libraries go, and the environment's size says where the stack starts.
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    limit = rng.randrange(128 << 20, 512 << 20, 4096)
    if hard == resource.RLIM_INFINITY or hard >= limit:
        resource.setrlimit(resource.RLIMIT_STACK, (limit, hard))
    environment = {
        "PADDING": "x" * rng.randrange(1, 4096),
        "EH_FRAME_SEED": SEED,
        "PYTHONHASHSEED": SEED,
        "PERL_HASH_SEED": SEED,
        "PERL_INTERNAL_RAND_SEED": SEED,
        "LANG": "C.UTF-8",
        # The shell that starts the program can be of another ABI. Each finds its own library.
        "LD_PRELOAD": "gdb-repeatable.so",
        "LD_LIBRARY_PATH": ":".join([*test.libraries, *(f"{BIN}/{abi}" for abi in ABIS)]),
        # gdb trusts the wrong rows of arm64's lazy binding. step_test covers that.
        "LD_BIND_NOW": 1,
    }
    run("unset environment")
    for name, value in environment.items():
        run(f"set environment {name} {value}")
    run("tbreak -qualified write")
    run("run")
    # Until now it kept the symbols of the libraries, so that they are not read again.
    run(f"remove-inferiors {old}")
    call(probe.probe_open, gdb.selected_inferior().pid)
    call(probe.probe_record, False)


def compare(test, visit):
    """Starts the program, and lets visit() make the stops."""
    rng = random.Random(f"{SEED} {test.abi} {test.name}")
    comparison = Comparison(test.abi)
    try:
        start(test, rng)
        visit(comparison, test, rng)
    finally:
        probe.probe_close()
        run("delete")
        if gdb.selected_inferior().pid:
            run("kill")
    comparison.report()
    return comparison


def stop_at_random(comparison, test, rng):
    def advance(percents):
        """Skipping most calls leads far through a round, and skipping few leads deep."""
        call(probe.probe_advance, rng.randrange(STEPS_IN_MOVE), rng.choice(percents),
             rng.getrandbits(31))

    # The stops that are not equal are made up for.
    for _ in range(2 * test.stops + 20):
        if comparison.verdicts["equal"] == test.stops:
            break
        advance((50, 80, 100))
        advance((0, 10, 30))
        with recording():
            step()
            comparison.stop()


def stop_in_throw(comparison, test, rng):
    """Stops all through THROW, and at the start of each function that it calls."""
    run(f"tbreak *{THROW}")
    run("continue")
    seen = set()
    with recording():
        step()
        while (frame := newest_frame()).name() == THROW:
            insn = frame.architecture().disassemble(frame.pc())[0]
            visit = step if insn["addr"] in seen else comparison.stop
            seen.add(insn["addr"])
            if visit() > 0:
                visit()
                after = insn["addr"] + insn["length"]
                call(probe.probe_run_to, ctypes.c_uint64(after))
                # A thread that is preempted at a breakpoint unwinds from just past it.
                # So only the stops that a step leads to are judged.
                seen.add(after)


def agrees(test):
    verdicts = compare(test, stop_at_random).verdicts
    return not verdicts["different"] and verdicts["equal"] == test.stops


def agrees_in_throw(test):
    """Random stops seldom land where libgcc overwrites its own frame, so this goes there."""
    verdicts = compare(test, stop_in_throw).verdicts
    return not verdicts["different"] and verdicts["equal"] >= test.stops


def repeats(test):
    """The same choices give the same chains, and other choices give others."""
    first, again, other = (compare(test._replace(name=name), stop_at_random).chains
                           for name in ("first", "first", "other"))
    return first == again != other


def installed(abi, name, args):
    if abi == ABIS[0]:
        return Test(abi, f"installed {name}", shutil.which(name), args, STOPS_IN_PROGRAM)
    root = os.environ.get("EH_FRAME_I386_ROOT", "/nonexistent")
    # libc comes from the machine, as it must match the loader.
    return Test(abi, f"installed {name}", f"{root}/usr/bin/{name}", args, STOPS_IN_PROGRAM,
                ["/usr/lib32", f"{root}/usr/lib/i386-linux-gnu"])


def tests(abi, files):
    """Yields each Test, with the function that says whether it passes."""
    built = {build: Test(abi, build, f"{BIN}/{abi}/gdb-{build}", [str(SEED)], STOPS_IN_BUILD)
             for build in BUILDS}
    debian = [installed(abi, name, args) for name, args in programs(files)]
    for test in [*built.values(), *debian]:
        yield test, agrees
    yield built["g++-O2"]._replace(name="throw", stops=50), agrees_in_throw
    if LONG or abi == ABIS[0]:
        for test in [built["gcc-O2"], *(debian if LONG else [])]:
            yield test._replace(name=f"repeats {test.name}", stops=10 if LONG else 2), repeats


def run_tests(folder):
    os.chdir(folder)
    with open("input", "wb") as file:
        file.write(random.Random(SEED).randbytes(INPUT_SIZE))
    wanted = os.environ.get("GDB_TEST_ONLY", "")
    chosen = [(test, passes) for abi in ABIS for test, passes in tests(abi, ["input"] * INPUT_FILES)
              if wanted in f"{abi} {test.name}"]

    ksft.print_header()
    ksft.set_plan(len(chosen))
    ksft.print_msg(f"EH_FRAME_SEED={SEED}")
    for test, passes in chosen:
        title = f"{test.abi} {test.name}"
        if not test.path or not os.path.exists(test.path):
            ksft.print_msg(f"there is no {test.path or test.name}")
            ksft.test_result_skip(title)
            continue
        try:
            ksft.test_result(passes(test), title)
        except (gdb.error, OSError) as error:
            ksft.print_msg(error)
            ksft.test_result_fail(title)
    ksft.print_cnts()
    return bool(chosen) and not ksft.ksft_cnt["fail"]


def main():
    for setting in SETTINGS.strip().splitlines():
        run(setting)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        passed = run_tests(folder)
    gdb.execute(f"quit {int(not passed)}")


main()
