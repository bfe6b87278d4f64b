#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Binaries whose tables are there, but hard to find. stage.c has the actions.
# shellcheck disable=SC2317 # expect calls the functions

# shellcheck source=tools/testing/selftests/eh_frame/binaries/shipped/common.sh
. "$(dirname "$0")/bin/common.sh"

readonly EXACT=(--max-misses 0 --min-steps 300)

# kind NAME FILE ACTION...
kind()
{
	expect "$1" judge --start marker "${EXACT[@]}" @stage "@$2" "${@:3}"
}

text_address()
{
	readelf -SW "$1" | sed -n 's/.* \.text  *PROGBITS  *\([0-9a-f]*\) .*/\1/p'
}

# judge_patched STAGE LIBRARY PATCHED_LIBRARY
# patchelf 0.18 can move a library's .text, and the library is then broken.
judge_patched()
{
	if [[ $(text_address "$2") != "$(text_address "$3")" ]]; then
		ktap_print_msg "patchelf has moved .text"
		return "$KSFT_SKIP"
	fi
	judge --start marker "${EXACT[@]}" "$1" "$3" load
}

# A copy in the temporary folder, whose atime and watchers are the test's own.
run_copy()
{
	cp "$1" copy && ./copy
}

judge_stripped()
{
	"$1" "$2" no-sections copy exec &&
		judge --steps 3000 --min-steps 3000 --compare --missing-tables --max-misses 0 ./copy
}

for abi in "${abis[@]}"; do
	kind "static" work-static exec
	for linker in gold lld mold; do
		kind "static, $linker" work-static-$linker exec
	done
	kind "program with no header" work-no-header exec
	kind "library with no header" work-no-header.so load
	kind "program with no search table" work-pie no-table copy exec
	kind "library with no search table" work.so no-table copy load
	expect "static, indexed unseen" run_copy @indexed
	# Only the walk that asks for the index may be short. This comes before the next, because
	# fetches back off for a while after so large an index.
	expect "static, 50,000 FDEs, from the entry point" \
		judge --compare --settle --max-misses 1 --min-steps 300 --steps 5000 \
		@work-static-large
	expect "static, 50,000 FDEs, indexed unseen" run_copy @indexed-large

	kind "program with no section headers" work-pie no-sections copy exec
	kind "library with no section headers" work.so no-sections copy load
	kind "no section headers and no search table" work.so no-table no-sections copy load
	# Nothing says where these tables are.
	expect "static with no section headers invents no caller" judge_stripped @stage @work-static

	kind "patchelf, PIE" work-pie.patched exec
	kind "patchelf, not PIE" work-no-pie.patched exec
	expect "patchelf, library" judge_patched @stage @work.so @work.so.patched
	kind "program headers moved, PIE" work-pie move-headers copy exec
	kind "program headers moved, not PIE" work-no-pie move-headers copy exec
	kind "program headers moved, library" work.so move-headers copy load

	kind "two executable segments, bfd" work-segments.so load
	kind "two executable segments, lld" work-segments-lld.so load
	kind "split by mprotect" work-spread.so load split
	kind "split by mprotect, no search table" work-spread.so no-table copy load split

	# The second copy cannot sit where it was linked.
	kind "program at a non-zero base" work-base exec
	kind "library at a non-zero base, bfd" work-base.so load load-again
	kind "library at a non-zero base, lld" work-base-lld.so load load-again
	for linker in bfd lld mold; do
		kind "64 KiB alignment, $linker" work-64k-$linker.so load
	done

	kind "deleted program" work-pie copy delete exec
	kind "deleted static program" work-static copy delete exec
	kind "library deleted after loading" work.so copy load delete
	kind "program in a memfd" work-pie memfd exec
	kind "static program in a memfd" work-static memfd exec
	kind "library in a memfd" work.so memfd load
	kind "program on overlayfs" work-pie overlay exec
	kind "static program on overlayfs" work-static overlay exec
	kind "library on overlayfs" work.so overlay load

	kind "in an archive, bfd" work.so load-from-archive
	kind "in an archive, lld" work-lld.so load-from-archive
	kind "in an archive, no header" work-no-header.so load-from-archive
	kind "loaded twice, bfd" work.so load load-again
	kind "loaded twice, lld" work-lld.so load load-again
	kind "also mapped as data" work-lld.so map-as-data load map-as-data

	# The entry point is the loader's. The frames are main, libc's two, and _start.
	for program in pie no-pie; do
		expect "ld.so PROGRAM, $program" judge --start marker --marker-frames 4 \
			"${EXACT[@]}" @stage @work-$program ld.so
	done

	kind "middle of the text on huge pages" work-huge.so load huge-middle
	kind "all the text on huge pages" work-huge.so load huge-all

	kind "empty FDE, lld" work-empty-fde-lld exec
	kind "empty FDE, mold" work-empty-fde-mold exec
	kind "empty FDE, static" work-static-empty-fde exec
done
finish
