#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Stock perf gets exact stacks when it attaches to a process, when it records
# the whole system, and when it has no privileges.
# shellcheck disable=SC2317 # the modes are called by name

set -u

# shellcheck source=/dev/null
. "$(dirname "$0")/bin/ktap_helpers.sh"

readonly MIN_SAMPLES=20
readonly RECORD=(perf record --quiet --no-buildid --no-bpf-event --event cpu-clock:u
	--freq 499 --call-graph "fp,defer" --output perf.data)
readonly PARANOID=/proc/sys/kernel/perf_event_paranoid

skip_all()
{
	ktap_skip_all "$1"
	exit "$KSFT_SKIP"
}

# Every sample in spin_leaf() must have exactly the stack that the source shows.
# The two frames in libc have no name unless its symbols are installed.
all_stacks_exact()
{
	perf script --force --input perf.data --fields ip,sym |
		awk -v RS= -v least=$MIN_SAMPLES '
		{
			stack = ""
			for (i = 2; i <= NF; i += 2)
				stack = stack " " $i
		}
		stack !~ /^ spin_leaf/ { next }
		{ samples++ }
		stack ~ /^ spin_leaf spin_inner spin_outer main [^ ]+ [^ ]+ _start$/ {
			exact++
			next
		}
		!shown++ { print "# not exact:" stack }
		END {
			printf "# %d of %d stacks are exact\n", exact, samples
			exit samples < least || exact < samples
		}'
}

# Records, with the given options, a program that is already deep in its stack.
record_running()
{
	local pid status

	mkfifo started
	./spin > started &
	pid=$!
	read -r < started
	rm started
	"${RECORD[@]}" "${@/#PID/$pid}" -- sleep 2
	status=$?
	kill "$pid"
	wait "$pid" 2> /dev/null
	return "$status"
}

attached()
{
	record_running --pid PID
}

system_wide()
{
	record_running --all-cpus
}

unprivileged()
{
	HOME=$PWD setpriv --reuid 65534 --regid 65534 --clear-groups \
		"${RECORD[@]}" --user-callchains -- ./spin 1 > /dev/null
}

records_exact_stacks()
{
	rm -f perf.data
	"$1" && all_stacks_exact
}

ktap_print_header
[ "$(id -u)" = 0 ] || skip_all "needs root"
command -v perf setpriv > /dev/null || skip_all "needs perf and setpriv"

abi=$(uname -m)
work=$(mktemp -d)
paranoid=$(cat $PARANOID)
trap 'echo "$paranoid" > $PARANOID; rm -rf "$work"' EXIT
cp "$(dirname "$0")/bin/${abi/aarch64/arm64}/spin" "$work" || exit
chown 65534 "$work" && cd "$work" || exit

# The upstream default: a user may sample only their own user space.
echo 2 > $PARANOID

ktap_set_plan 3
for mode in attached system_wide unprivileged; do
	ktap_test_result "$mode" records_exact_stacks "$mode"
done
ktap_finished
