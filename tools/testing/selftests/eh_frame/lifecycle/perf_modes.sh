#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Stock perf gets whole stacks when it attaches to a process, when it records
# the whole system, and when it has no privileges.
# shellcheck disable=SC2317 # the modes are called by name

set -u

readonly KSFT_SKIP=4
readonly MIN_SAMPLES=20
readonly RECORD=(perf record --quiet --no-buildid --no-bpf-event --event cpu-clock:u
	--freq 499 --call-graph "fp,defer" --output perf.data)
readonly PARANOID=/proc/sys/kernel/perf_event_paranoid

skip_all()
{
	echo "1..0 # SKIP $1"
	exit $KSFT_SKIP
}

# Every sample in spin_leaf() must have exactly the stack that the source shows.
# The two frames in libc have no name unless its symbols are installed.
all_stacks_whole()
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
			whole++
			next
		}
		!shown++ { print "# not whole:" stack }
		END {
			printf "# %d of %d stacks are whole\n", whole, samples
			exit samples < least || whole < samples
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
		"${RECORD[@]}" --user-callchains -- ./spin 5000 > /dev/null
}

echo "TAP version 13"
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

number=0
failed=0
echo "1..3"
for mode in attached system_wide unprivileged; do
	rm -f perf.data
	if $mode && all_stacks_whole; then
		echo "ok $((++number)) $mode"
	else
		echo "not ok $((++number)) $mode"
		failed=1
	fi
done
exit $failed
