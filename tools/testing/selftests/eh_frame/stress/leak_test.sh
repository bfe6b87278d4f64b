#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Run last: kmemleak must find nothing that the tests before it left behind.
# shellcheck disable=SC2317 # the test is called by name

# shellcheck source=/dev/null
. "$(dirname "$0")/bin/ktap_helpers.sh"

kmemleak=/sys/kernel/debug/kmemleak

# An object is reported once it is five seconds old, and unchanged between two scans.
nothing_leaked()
{
	echo scan >$kmemleak && sleep 5 && echo scan >$kmemleak && leaks=$(cat $kmemleak) || return
	[ -z "$leaks" ] && return
	echo "$leaks" | head -n 100 | sed 's/^/# /'
	return 1
}

ktap_print_header
ktap_set_plan 1
if [ ! -w $kmemleak ]; then
	ktap_print_msg "this kernel has no kmemleak"
	ktap_test_skip nothing_leaked
	exit "$KSFT_SKIP"
fi
ktap_test_result nothing_leaked nothing_leaked
ktap_finished
