# SPDX-License-Identifier: GPL-2.0
"""Turn "ARCH KERNEL NAME VALUE" lines into the tables that scripts/bench prints."""

import collections
import sys
from collections.abc import Callable

Figures = dict[str, float]
DEPTHS = (9, 33, 129, 500)
FORMS = {"release": "built in", "debian-6.12": "module"}
MODES = {"fp": "fp,defer with the sysctl off", "plain": "-g", "eh_frame": "fp,defer",
         "dwarf8": "dwarf,8192", "dwarf64": "dwarf,65528"}
SCALES = {"sites.50000": "50,000 call sites",
          "libraries.30.data": "30 libraries, mmap between samples",
          "libraries.30.file": "  if that maps a file",
          "libraries.100.data": "100 libraries, mmap between samples",
          "libraries.1000": "1,000 libraries", "libraries.10000": "10,000 libraries",
          "regions.30.data": "30 regions of generated code, mmap between",
          "regions.2000": "2,000 regions", "regions.20000": "20,000 regions",
          "generated.256": "256 call sites in one region"}


def row(title: str, *cells: object) -> None:
    print(f"  {title:<46}" + "".join(f"{cell:>10}" for cell in cells))


def figure(title: str, *values: float) -> None:
    row(title, *(f"{value:,.{0 if value > 100 else 2}f}" for value in values))


def compare(forms: list[Figures], title: str, value: Callable[[Figures], float]) -> None:
    figure(title, *map(value, forms))


def slope(f: Figures, name: str) -> float:
    return (f[name + ".129"] - f[name + ".9"]) / (129 - 9)


def base_at(f: Figures, depth: float) -> float:
    """What the kernel alone takes for a plain -g sample of frame pointers."""
    return f["base.9"] + slope(f, "base") * (depth - 9)


def cost(forms: list[Figures]) -> None:
    row("Instructions a warm sample, by frames", *DEPTHS, "a frame")
    for f, form in zip(forms, FORMS.values()):
        for name, title in (("base", "the kernel alone"), ("off", "switched off"),
                            ("warm", ".eh_frame"), ("deferred", ".eh_frame, deferred")):
            if name + ".9" in f:
                row(f"{form}: {title}", *(f"{f[f'{name}.{d}']:,.0f}" for d in DEPTHS),
                    f"{slope(f, name):.0f}")
    print()
    row("Warm samples and misses", *FORMS.values())
    compare(forms, "33 frames, over the kernel alone", lambda f: f["warm.33"] / f["base.33"])
    compare(forms, "mmap and munmap between samples, over warm",
            lambda f: f["churn"] / f["warm.33"])
    compare(forms, "100 realigned frames", lambda f: f["realigned"])
    compare(forms, "A frame that misses, in libc", lambda f: f["miss.libc"] + slope(f, "warm"))
    compare(forms, "  in 250,000 FDEs", lambda f: f["miss.large"] + slope(f, "warm"))
    compare(forms, "First sample of a process", lambda f: f["first"])
    compare(forms, "  with rows from an earlier one", lambda f: f["first.shared"])
    compare(forms, "fork and exec, over the kernel alone", lambda f: f["spawn"] / f["base.spawn"])


def mean_sample(f: Figures, run: str) -> float:
    """A sample with no stack, and its share of what stacks have added to the run."""
    timer = f["bare.time"] / f["bare.timers"]
    return f["sample"] + (f[run + ".time"] - timer * f[run + ".timers"]) / f[run + ".samples"]


def run_row(forms: list[Figures], title: str, run: str, off: str = "") -> None:
    ratios = (mean_sample(f, run) / (mean_sample(f, off) if off else base_at(f, f[run + ".depth"]))
              for f in forms)
    row(title, *(f"{ratio:.2f}" for ratio in ratios),
        *(f"{forms[0][f'{run}.{name}']:,.0f}" for name in ("samples", "depth")))


def programs(forms: list[Figures], *names: str) -> None:
    row("A sample, all counted, over the kernel alone", *FORMS.values(), "samples", "depth")
    for name in names:
        run_row(forms, name + ", first run", name + ".first")
        run_row(forms, "  with rows from that", name + ".next")


def runtimes(forms: list[Figures]) -> None:
    programs(forms, "go", "node")
    row("The same, over the unwinder off")
    for name in ("php-8.2", "mono", "haskell"):
        if name + ".1.time" in forms[0]:
            run_row(forms, name, name + ".1", name + ".0")
    for when in ("between", "during"):
        figure(f"100 frames of a JIT, flipped {when} samples",
               *(f[f"flips.{when}.1"] / f[f"flips.{when}.0"] for f in forms))


def scale(forms: list[Figures]) -> None:
    row("A warm sample, over one with 512 call sites", *FORMS.values())
    for kind, title in SCALES.items():
        figure(title, *(f[f"scale.{kind}.cost"] / f["scale.sites.512.cost"] for f in forms))
    f = forms[0]
    for change in ("fork", "mprotect"):
        figure(f"Costliest deferred walk in another's {change}", f[f"{change}.worst"])
        row("  whole", f"{f[f'{change}.whole']:.0f}%")
    row("Bytes for an idle process after one sample", f"{f['crowd.sampled']:,.0f}")
    row("  after drop_caches", f"{f['crowd.dropped']:,.0f}")


def sources(f: Figures) -> None:
    sizes = (f["size.2.eh_frame"] + f["size.2.eh_frame_hdr"], f["size.2.sframe"],
             f["size.3.sframe"])
    row(f"Lua, with {f['size.2.text']:,.0f} bytes of code", ".eh_frame", "SFrame 2", "SFrame 3")
    row("Bytes of tables", *(f"{size:,.0f}" for size in sizes))
    row("What a miss adds to a frame",
        *(f"{f['miss.' + name]:,.0f}" for name in ("eh_frame", "sframe2", "sframe3")))
    figure("Adding and removing one of 40,000 tables", f["register.40000"])
    figure("  over one of 2,500", f["register.40000"] / f["register.2500"])


def modes(f: Figures) -> None:
    size = {}
    row("python3 at 199 Hz (times in 10^6 instructions)", "whole",
        "B/sample", "record", "report")
    for mode, title in MODES.items():
        key = f"mode.{mode}."
        if key + "samples" in f:
            size[mode] = f[key + "bytes"] / f[key + "samples"]
            row(title, f"{f[key + 'whole'] / f[key + 'samples']:.1%}",
                f"{size[mode]:,.0f}", f"{f[key + 'record'] / 1000:,.0f}",
                f"{f[key + 'report'] / 1000:,.0f}")
    if "dwarf64" in size:
        figure("Bytes a sample, % of dwarf,65528", 100 * size["eh_frame"] / size["dwarf64"])


def module(kernels: dict[str, Figures]) -> None:
    row("A warm sample of 33 frames", "alone", "module", "switched off")
    for kernel, f in kernels.items():
        if "module" in f:
            figure(kernel, f["base.33"], f["module"] / f["base.33"], f["module.off"] / f["base.33"])


def report(kernels: dict[str, Figures]) -> None:
    # The patched kernel is compared with the stock one, and Debian's with itself.
    built_in = kernels["release"] = kernels["stock"] | kernels["release"]
    forms = [kernels[kernel] for kernel in FORMS]
    if "churn" in built_in:
        cost(forms)
    if "gdb.next.time" in built_in:
        programs(forms, "python3", "sqlite3", "gdb", "loop")
    if "crowd.sampled" in built_in:
        scale(forms)
    if "go.next.time" in built_in:
        runtimes(forms)
    if "miss.sframe2" in built_in:
        sources(built_in)
    if any("module" in f for f in kernels.values()):
        module(kernels)
    if "mode.fp.samples" in built_in:
        modes(built_in)


def main() -> None:
    results: dict[str, dict[str, Figures]] = collections.defaultdict(
        lambda: collections.defaultdict(dict))
    for line in sys.stdin:
        arch, kernel, name, value = line.split()
        results[arch][kernel][name] = float(value)

    for arch, kernels in results.items():
        print(f"\n{arch}, emulated: instructions counted by QEMU")
        report(kernels)


if __name__ == "__main__":
    main()
