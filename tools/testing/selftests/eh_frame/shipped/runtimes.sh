#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Whole runtimes and libraries without tables.
# shellcheck disable=SC2317 # expect calls the functions

# shellcheck source=tools/testing/selftests/eh_frame/shipped/common.sh
. "$(dirname "$0")/bin/common.sh"

readonly SYSCTL=/proc/sys/kernel/unwind_eh_frame

# The long form first prints the judge's totals for frame pointers alone.
beside_frame_pointers()
{
	if [ -z "$EH_FRAME_LONG" ]; then
		judge --steps 5000 "$@"
		return
	fi
	echo 0 > "$SYSCTL" || return
	judge "$@" | sed -n 's/^# steps/# frame pointers alone: steps/p'
	echo 1 > "$SYSCTL"
	judge "$@"
}

# needs FILE COMMAND...
needs()
{
	[ -e "$1" ] || return "$KSFT_SKIP"
	"${@:2}"
}

# At the marker the frames are toggle, stepped and runtime.goexit. A frame pointer
# skips the caller in a prologue, an epilogue, or a leaf that has no frame.
# On arm64 Go makes a record of its own around a call of duffzero, which shows as
# one more frame for two instructions.
[ "$abi" = arm64 ] && go_invented=2 || go_invented=0
GODEBUG=asyncpreemptoff=1 GOMAXPROCS=1 expect "Go" \
	judge --start marker --marker-frames 3 --min-steps 500 --min-exact 90 \
	--max-invented "$go_invented" @go-pure
expect "Go calls C" @go-cgo
expect "Go calls C calls Go calls C" @go-cgo again

node=$(command -v node)
expect "node" needs "$node" judge --start marker --min-steps 1000 --min-exact 90 \
	--max-invented 0 "$node" --allow-natives-syntax --single-threaded "$top/bin/jit.js"

readonly HONEST=(--min-exact 0 --max-invented 0 --min-steps 2000)
expect "musl" needs "/lib/ld-musl-$(uname -m).so.1" beside_frame_pointers "${HONEST[@]}" @musl
expect "static musl" beside_frame_pointers "${HONEST[@]}" @musl-static

gmp=/usr/lib/$(uname -m)-linux-gnu/libgmp.so.10
expect "GMP" needs "$gmp" beside_frame_pointers "${HONEST[@]}" --only libgmp @bignum "$gmp"
finish
