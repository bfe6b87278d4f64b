#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Whole runtimes and libraries without tables.
# shellcheck disable=SC2317 # expect calls the functions

# shellcheck source=tools/testing/selftests/eh_frame/shipped/common.sh
. "$(dirname "$0")/bin/common.sh"

# Only code with no FDE may miss. It may invent nothing, and do no worse than
# frame pointers alone.
readonly NO_TABLES=(--compare --missing-tables --max-misses 0)

[[ $EH_FRAME_LONG ]] && limit=() || limit=(--steps 3000)

# needs FILE COMMAND...
needs()
{
	[ -e "$1" ] || return "$KSFT_SKIP"
	"${@:2}"
}

# At the marker the frames are Toggle, stepped and runtime.goexit.
judge_go()
{
	GODEBUG=asyncpreemptoff=1 GOMAXPROCS=1 \
		judge --start marker --marker-frames 3 "${NO_TABLES[@]}" "$@"
}

expect "Go" judge_go --min-steps 500 --min-exact 96 @go-pure
expect "Go on the system stack" judge_go --min-steps 500 @go-pure system
expect "Go calls C, stepped" judge_go --min-steps 100 @go-cgo stepped
expect "Go calls C" @go-cgo
expect "Go calls C calls Go calls C" @go-cgo again

node=$(command -v node)
expect "node" needs "$node" judge --start marker "${NO_TABLES[@]}" "${limit[@]}" \
	--min-steps 1000 --min-exact 97 \
	"$node" --allow-natives-syntax --single-threaded "$top/bin/jit.js"

readonly LIBRARY=("${NO_TABLES[@]}" "${limit[@]}" --min-steps 2000 --min-exact 95)
expect "musl" needs "/lib/ld-musl-$(uname -m).so.1" judge "${LIBRARY[@]}" @musl
expect "static musl" judge "${LIBRARY[@]}" @musl-static

gmp=/usr/lib/$(uname -m)-linux-gnu/libgmp.so.10
expect "GMP" needs "$gmp" judge "${LIBRARY[@]}" --only libgmp @bignum "$gmp"
finish
