# SPDX-License-Identifier: GPL-2.0
"""Turn "ARCH NAME VALUE" lines into the tables that scripts/bench prints."""

import collections
import sys

Figures = dict[str, float]
DEPTHS = (9, 33, 129, 500)
METHODS = {"stock": "stock kernel, frame pointers",
           "fp": "this kernel, frame pointers",
           "eh_frame": "this kernel, .eh_frame"}
MODES = {"fp": "fp,defer with the sysctl off", "eh_frame": "fp,defer",
         "dwarf8": "dwarf,8192", "dwarf64": "dwarf,65528"}


def row(title: str, *cells: object) -> None:
    print(f"  {title:<46}" + "".join(f"{cell:>10}" for cell in cells))


def target(title: str, value: float, most: float) -> None:
    digits = 0 if value > 100 else 3
    verdict = f"   {'met' if value <= most else 'MISSED'}: at most {most:,}"
    row(title, f"{value:,.{digits}f}", verdict)


def slope(f: Figures, method: str, low: int, high: int) -> float:
    return (f[f"{method}.{high}"] - f[f"{method}.{low}"]) / (high - low)


def cost(f: Figures) -> None:
    warm = f["eh_frame.33"]
    frame = slope(f, "eh_frame", 9, 33)

    row("Instructions a warm sample, by frames", *DEPTHS, "a frame")
    for method, title in METHODS.items():
        # Stock arm64 cannot defer, so it has no such sample.
        if f"{method}.9" in f:
            row(title, *(f"{f[f'{method}.{d}']:,.0f}" for d in DEPTHS),
                f"{slope(f, method, 9, 129):.0f}")
    print()
    if "stock.33" in f:
        target("33 frames, over stock frame pointers", warm / f["stock.33"], 1.0)
    target("33 frames, over this kernel's frame pointers", warm / f["fp.33"],
           1.35)
    target("A frame that misses, in libc", f["miss.libc"] + frame, 1200)
    target("In 250,000 FDEs, over that",
           (f["miss.large"] + frame) / (f["miss.libc"] + frame), 1.3)
    target("mmap and munmap between samples, over warm", f["churn"] / warm,
           1.5)
    target("First sample of a process", f["first"], 100000)
    target("A frame at 500 frames, over the usual",
           slope(f, "eh_frame", 9, 500) / frame, 1.2)
    target("A frame with 500 libraries, over the usual",
           slope(f, "libs", 9, 33) / frame, 1.2)
    target("fork and exec, over stock",
           f["eh_frame.spawn"] / f["stock.spawn"], 1.005)


def programs(f: Figures) -> None:
    for name in ("python3", "sqlite3", "gdb"):
        depth = f[f"{name}.depth"]
        ours = f[f"{name}.warm"] + f[f"{name}.delay"] - f[f"{name}.warm_delay"]
        row(f"{name}: mean sample, at depth {depth:.0f}", f"{ours:,.0f}")
        if "stock.9" in f:
            stock = f["stock.9"] + slope(f, "stock", 9, 129) * (depth - 9)
            target("  over stock frame pointers", ours / stock, 1.5)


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
        target("Bytes a sample, % of dwarf,65528",
               100 * size["eh_frame"] / size["dwarf64"], 1.0)


def main() -> None:
    results: dict[str, Figures] = collections.defaultdict(dict)
    for line in sys.stdin:
        arch, name, value = line.split()
        results[arch][name] = float(value)

    for arch, figures in results.items():
        print(f"\n{arch}, emulated: instructions counted by QEMU")
        if "churn" in figures:
            cost(figures)
        if "gdb.depth" in figures:
            programs(figures)
        if "mode.fp.samples" in figures:
            print()
            modes(figures)


if __name__ == "__main__":
    main()
