#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Run last: kmemleak must find nothing that the tests before it left behind.

kmemleak=/sys/kernel/debug/kmemleak

echo "TAP version 13"
echo "1..1"
if [ ! -w $kmemleak ]; then
	echo "ok 1 nothing_leaked # SKIP no kmemleak in this kernel"
	exit 4
fi

# An object is reported once it is five seconds old, and unchanged between two scans.
if echo scan >$kmemleak && sleep 5 && echo scan >$kmemleak &&
	leaks=$(cat $kmemleak) && [ -z "$leaks" ]; then
	echo "ok 1 nothing_leaked"
	exit 0
fi
echo "$leaks" | head -n 100 | sed 's/^/# /'
echo "not ok 1 nothing_leaked"
exit 1
