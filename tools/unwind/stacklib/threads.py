# SPDX-License-Identifier: GPL-2.0
"""The threads of a live process: their states, system calls and stacks."""

import ctypes
import dataclasses
import errno
import functools
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from . import elf, load, running
from .ends import max_stack_now

PROC_MAX_STACK = 1024
AUDIT_ARCH_LE, AUDIT_ARCH_64BIT = 1 << 30, 1 << 31

# A first sample can be cut where tables are on storage. The kernel reads them for the next.
MOST_SAMPLES = 20
PATIENCE_SECONDS = 3
# An ordinary user may lock only so many buffers in memory.
SAMPLED_AT_ONCE = 8

PROBLEMS = {
    errno.EAGAIN: "its mappings stay locked; try again",
    errno.EOPNOTSUPP: "its registers are not those of a user program",
}
NO_PROC_FILE = ("only the patched kernel has the stack of a thread that does not run; "
                "eu-stack -p PID stops it for a moment to read that")

Stack = tuple[int, ...]


@dataclasses.dataclass
class Thread:
    tid: int
    name: str = ""
    state: str = ""
    syscall: str | None = None
    stack: Stack = ()
    # The stack has as many frames as the kernel would give.
    is_full: bool = False
    # Why there is no stack.
    problem: str | None = None

    @property
    def needs_sample(self) -> bool:
        return not self.stack and not self.problem


@functools.cache
def has_proc_file() -> bool:
    return os.path.exists("/proc/self/user_stack")


def syscall_name(program: elf.Elf | None, number: int) -> str:
    """libaudit has the names for every architecture, and so for a 32-bit program too."""
    name = None
    if program:
        audit = load("libaudit.so.1")
        audit.audit_syscall_to_name.restype = ctypes.c_char_p
        arch = program.machine | AUDIT_ARCH_LE | AUDIT_ARCH_64BIT * program.is_64bit
        name = audit.audit_syscall_to_name(number, audit.audit_elf_to_machine(ctypes.c_uint(arch)))
    return elf.text(name) or f"system call {number}"


def look_at(thread: Thread, program: elf.Elf | None) -> None:
    """A thread that runs is left with neither a stack nor a problem."""
    task = Path(f"/proc/{thread.tid}/task/{thread.tid}")
    thread.name = (task / "comm").read_text(errors="replace").removesuffix("\n")
    thread.state, = re.findall(r"(?m)^State:\t. \((.*)\)",
                               (task / "status").read_text(errors="replace"))
    number = (task / "syscall").read_text().split()[0]
    thread.syscall = syscall_name(program, int(number)) if number.isdigit() else None
    if not has_proc_file():
        thread.problem = None if thread.state == "running" else NO_PROC_FILE
        return
    try:
        thread.stack = tuple(int(ip, 16) for ip in (task / "user_stack").read_text().split())
        thread.is_full = len(thread.stack) >= PROC_MAX_STACK
        thread.problem = None if thread.stack else "it never runs in user space"
    except OSError as error:
        if error.errno != errno.EBUSY and error.errno not in PROBLEMS:
            raise
        thread.problem = PROBLEMS.get(error.errno or 0)


def sample(threads: list[Thread], program: elf.Elf | None,
           is_whole: Callable[[Stack], bool | None]) -> None:
    """Give each of these its first sample that is whole, or else its last."""
    samplers = {}
    for thread in threads:
        try:
            samplers[thread.tid] = running.Sampler(thread.tid)
        except PermissionError:
            thread.problem = "it runs, and only root may sample it; see kernel.perf_event_paranoid"
        except OSError as error:
            thread.problem = f"it runs, and cannot be sampled: {error.strerror}"
    deadline = time.monotonic() + PATIENCE_SECONDS
    while samplers and time.monotonic() < deadline:
        time.sleep(0.02)
        for thread in (thread for thread in threads if thread.tid in samplers):
            if stacks := samplers[thread.tid].stacks():
                thread.stack = next(filter(is_whole, stacks), stacks[-1])
                thread.state, thread.syscall = "running", None
                thread.is_full = len(thread.stack) >= max_stack_now()
                is_done = is_whole(thread.stack) or thread.is_full or len(stacks) >= MOST_SAMPLES
            else:
                # It may have gone to sleep since.
                is_done = not still_there(thread, program) or not thread.needs_sample
            if is_done:
                del samplers[thread.tid]
    for thread in threads:
        if thread.needs_sample:
            thread.problem = "it gave no sample: it waits for a CPU, or stays in the kernel"


def still_there(thread: Thread, program: elf.Elf | None) -> bool:
    try:
        look_at(thread, program)
    except (FileNotFoundError, ProcessLookupError):
        thread.problem = "it has ended"
        return False
    return True


def read(tids: list[int], program: elf.Elf | None,
         is_whole: Callable[[Stack], bool | None]) -> list[Thread]:
    threads = [thread for thread in map(Thread, tids) if still_there(thread, program)]
    busy = [thread for thread in threads if thread.needs_sample]
    for i in range(0, len(busy), SAMPLED_AT_ONCE):
        sample(busy[i:i + SAMPLED_AT_ONCE], program, is_whole)
    return threads
