# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# What stock tools must get from one of $arch's kernels, patched or with the module.
# These run in the project's folder, and use $scratch.

# judge_programs KERNEL [GCC_ROOT]: perf on Debian's own programs.
judge_programs()
{
	local tests=tools/testing/selftests/eh_frame

	check "$arch: build a program with no frame pointers" "${cross}gcc" -O2 -fomit-frame-pointer \
		-I"$tests" -o "$scratch/$arch.program" "$tests/exact/gdb/workload.c"
	guest_tap "$arch" "$1" -- scripts/guest/whole "$scratch/$arch.program" "${2-}"
}

# judge_profilers KERNEL: perf's other commands, an older perf, bpftrace and libbpf-tools.
judge_profilers()
{
	local old libunwind pointer

	if ! old=$(debian_binary "$arch" "linux-perf/$guest_suite") ||
	   ! libunwind=$(debian_binary "$arch" libunwind8); then
		fail "$arch: fetch Debian's own perf"
		return
	fi
	for pointer in omit no-omit; do
		check "$arch: build a leaf with -f$pointer-frame-pointer" "${cross}gcc" -O2 \
			-f$pointer-frame-pointer -o "$scratch/leaf-$pointer" scripts/guest/workloads/leaf.c
	done
	guest_tap "$arch" "$1" -- env LD_LIBRARY_PATH="$libunwind/usr/lib/$cpu-linux-gnu" \
		scripts/guest/tools "$old/usr/bin/perf" "$scratch"/leaf-*
}
