#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Whole runtimes and libraries without tables.
# shellcheck disable=SC2317 # expect calls the functions

# shellcheck source=tools/testing/selftests/eh_frame/binaries/shipped/common.sh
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

short_names()
{
	sed 's/runtime\.//g; s/\.abi0//g' "$@"
}

# go_stacks PROGRAM CALL_GRAPH EVENT COUNT: prints a line of names for each of so many samples.
go_stacks()
{
	local stacks=0

	while ((stacks < $4)); do
		perf record -qN --no-bpf-event -o perf.data -e "$3" --call-graph "$2" \
			--user-callchains -- "$1" || return
		perf script -i perf.data --no-inline -F ip,sym |
			awk -v RS= '{ for (i = 2; i <= NF; i += 2) printf " %s", $i; print "" }' |
			short_names | grep . >stacks || return
		cat stacks
		stacks=$((stacks + $(wc -l <stacks)))
	done
}

# The system stack has old return addresses above mcall(), and a thread's has its maker's.
# With one thread for goroutines, the one that has given way stays as it is meanwhile.
scheduler_has_no_false_frame()
{
	# A step by mcall()'s frame pointer skips its caller.
	short_names "$1.calls" >calls &&
		awk 'NR == FNR { if ($2 == "mcall") calls[$1]; next }
		     $2 == "mcall" || $2 in calls { print " mcall " $1 " " }' \
			calls ./calls >possible &&
		GOMAXPROCS=1 go_stacks "$1" "$2" cpu-clock/freq=499/u 500 >all &&
		grep -q ' mcall' all &&
		! sed -n '/ mcall /s/$/ /p' all | grep -Fvm5 -f possible &&
		! grep -m5 ' mstart clone ' all
}

monitor_reaches_its_start()
{
	go_stacks "$1" "$2" context-switches/period=1/ 50 >all && grep -q '^ usleep.* sysmon' all &&
		! grep '^ usleep.* sysmon' all | grep -m5 -v ' mstart0 mstart' &&
		! grep -m5 ' mstart clone ' all
}

perf=$(command -v perf)
for graph in fp,defer fp; do
	expect "Go's scheduler, $graph" needs "$perf" \
		scheduler_has_no_false_frame @go-scheduler $graph
	expect "Go's monitor, $graph" needs "$perf" monitor_reaches_its_start @go-scheduler $graph
done

node=$(command -v node)
expect "node" needs "$node" judge --start marker "${NO_TABLES[@]}" "${limit[@]}" \
	--min-steps 1000 --min-exact 99 \
	"$node" --allow-natives-syntax --single-threaded "$top/bin/jit.js"

readonly LIBRARY=("${NO_TABLES[@]}" "${limit[@]}" --min-steps 2000 --min-exact 95)
expect "musl" needs "/lib/ld-musl-$(uname -m).so.1" judge "${LIBRARY[@]}" @musl
expect "static musl" judge "${LIBRARY[@]}" @musl-static

gmp=/usr/lib/$(uname -m)-linux-gnu/libgmp.so.10
expect "GMP" needs "$gmp" judge "${LIBRARY[@]}" --only libgmp @bignum "$gmp"
finish
