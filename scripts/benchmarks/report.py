# SPDX-License-Identifier: GPL-2.0
"""Turn "ARCH NAME VALUE" lines into the tables that scripts/bench prints."""

import collections
import sys

Figures = dict[str, float]
DEPTHS = (9, 33, 129, 500)
METHODS = {"stock_g": "plain -g, stock kernel, frame pointers",
           "fp_g": "plain -g, this kernel, frame pointers",
           "eh_frame_g": "plain -g, this kernel, .eh_frame",
           "stock": "deferred, stock kernel, frame pointers",
           "fp": "deferred, this kernel, frame pointers",
           "eh_frame": "deferred, this kernel, .eh_frame"}
MODES = {"fp": "fp,defer with the sysctl off", "plain": "-g", "eh_frame": "fp,defer",
         "dwarf8": "dwarf,8192", "dwarf64": "dwarf,65528"}
SCALES = {"sites.512": "512 call sites", "sites.5000": "5,000 call sites",
          "sites.50000": "50,000 call sites", "libraries.1500": "1,500 libraries",
          "libraries.100.data": "100 libraries, mmap between samples",
          "libraries.100.file": "  if that maps a file",
          "regions.1000": "1,000 regions of generated code",
          "regions.1000.data": "1,000 regions, mmap between samples",
          "regions.1000.file": "  if that maps a file",
          "generated.512": "512 sites in one region, by frame pointers"}


def row(title: str, *cells: object) -> None:
    print(f"  {title:<46}" + "".join(f"{cell:>10}" for cell in cells))


def figure(title: str, value: float) -> None:
    row(title, f"{value:,.{0 if value > 100 else 3}f}")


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
    figure("33 frames, plain -g, over stock plain -g", f["eh_frame_g.33"] / f["stock_g.33"])
    figure("33 frames, deferred, over stock plain -g", warm / f["stock_g.33"])
    if "stock.33" in f:
        figure("  over stock deferred frame pointers", warm / f["stock.33"])
    figure("  over this kernel's deferred frame pointers", warm / f["fp.33"])
    figure("A frame that misses, in libc", f["miss.libc"] + frame)
    figure("In 250,000 FDEs, over that", (f["miss.large"] + frame) / (f["miss.libc"] + frame))
    figure("mmap and munmap between samples, over warm", f["churn"] / warm)
    figure("First sample of a process", f["first"])
    figure("  with rows from an earlier one", f["first.shared"])
    figure("A frame at 500 frames, over the usual", slope(f, "eh_frame", 9, 500) / frame)
    figure("A frame with 500 libraries, over the usual", slope(f, "libs", 9, 33) / frame)
    figure("fork and exec, over stock", f["eh_frame.spawn"] / f["stock.spawn"])


def stock_at(f: Figures, depth: float) -> float:
    return f["stock.9"] + slope(f, "stock", 9, 129) * (depth - 9)


def programs(f: Figures) -> None:
    for name in ("python3", "sqlite3", "gdb"):
        depth = f[f"{name}.depth"]
        ours = f[f"{name}.warm"] + f[f"{name}.delay"] - f[f"{name}.warm_delay"]
        row(f"{name}: mean sample, at depth {depth:.0f}", f"{ours:,.0f}")
        if "stock.9" in f:
            figure("  over stock deferred frame pointers", ours / stock_at(f, depth))


def runs(f: Figures) -> None:
    row("A sample in a whole run, over stock deferred", "samples", "depth", "median", "least",
        "most")
    for name in ("python3", "sqlite3", "gdb", "loop"):
        for kind, title in (("first", "no rows at the start"), ("next", "rows from the last run")):
            key = f"run.{name}.{kind}."
            depth, samples = f[key + "0.depth"], f[key + "0.samples"]
            costs = sorted((f[f"{key}{turn}.time"] - f[f"run.{name}.bare.{turn}.time"]) /
                           f[f"{key}{turn}.samples"] + f["bare"] for turn in range(3))
            unit = stock_at(f, depth) if "stock.9" in f else 1
            row(f"{name}, {title}", f"{samples:,.0f}", f"{depth:.0f}",
                *(f"{costs[i] / unit:,.2f}" for i in (1, 0, 2)))


def scale(f: Figures) -> None:
    usual = f["scale.sites.512.cost"]

    row("A warm sample in a large process", "frames", "cost", "over 512")
    for kind, title in SCALES.items():
        its = f[f"scale.{kind}.cost"]
        row(title, f"{f[f'scale.{kind}.depth']:.0f}", f"{its:,.0f}", f"{its / usual:.2f}")
    if "stock.9" in f:
        figure("  that, over stock deferred frame pointers",
               f["scale.generated.512.cost"] / stock_at(f, f["scale.generated.512.depth"]))
    for change in ("fork", "mprotect"):
        figure(f"Costliest sample during another's {change}", f[f"{change}.worst"])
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


def runtimes(f: Figures, kernel: str, stock: str) -> None:
    def sample(name: str) -> float:
        key = f"{kernel}.{name}."
        timer = f[kernel + ".bare.time"] / f[kernel + ".bare.timers"]
        return f[kernel + ".sample"] + (f[key + "time"] - timer * f[key + "timers"]) / f[
            key + "samples"]

    row(f"A plain -g sample on {kernel}, all counted", "samples", "depth", "cost", "base", "ratio")
    for name in ("go", "node", "php-8.2", "mono", "haskell"):
        key = f"{kernel}.{name}."
        if key + "1.time" not in f:
            continue
        ours, depth = sample(name + ".1"), f[key + "1.depth"]
        if key + "0.time" in f:
            title, base = "the unwinder off", sample(name + ".0")
        else:
            title = "stock frame pointers"
            base = f[stock + ".base.9"] + slope(f, stock + ".base", 9, 129) * (depth - 9)
        row(f"{name}, over {title}", f"{f[key + '1.samples']:,.0f}", f"{depth:.0f}",
            f"{ours:,.0f}", f"{base:,.0f}", f"{ours / base:.2f}")
    for when in ("between", "during"):
        base, ours = (f[f"{kernel}.flips.{when}.{state}"] for state in (0, 1))
        row(f"Pages flipped {when} samples, over off", "", 100, f"{ours:,.0f}", f"{base:,.0f}",
            f"{ours / base:.2f}")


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


def module(f: Figures) -> None:
    row("A warm plain -g sample of 33 frames", "alone", "module", "ratio", "sysctl 0")
    for kernel in (name.removesuffix(".module") for name in f if name.endswith(".module")):
        alone, ours = f[kernel + ".stock"], f[kernel + ".module"]
        row(kernel, f"{alone:,.0f}", f"{ours:,.0f}", f"{ours / alone:.2f}",
            f"{f[kernel + '.off']:,.0f}")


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
        if "bare" in figures:
            runs(figures)
        if "crowd.sampled" in figures:
            scale(figures)
        if "miss.sframe2" in figures:
            sources(figures)
        if "release.sample" in figures:
            runtimes(figures, "release", "stock")
            runtimes(figures, "debian-6.12", "debian-6.12")
        if any(name.endswith(".module") for name in figures):
            module(figures)
        if "mode.fp.samples" in figures:
            print()
            modes(figures)


if __name__ == "__main__":
    main()
