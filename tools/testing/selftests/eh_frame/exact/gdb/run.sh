#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# usage: gdb_test [TEXT]	runs the tests whose name holds TEXT
#
# EH_FRAME_SEED repeats the stops of an earlier run, and EH_FRAME_SHOW=1 prints each
# one. EH_FRAME_LONG=1 makes many more. EH_FRAME_I386_ROOT names a folder of
# unpacked i386 packages.

GDB_TEST_BIN=$(cd "$(dirname "$0")" && pwd)/bin
# shellcheck source=/dev/null
. "$GDB_TEST_BIN/ktap_helpers.sh"

if ! gdb -nx -batch -ex 'python import _ctypes; gdb.Inferior.arguments' 2>/dev/null; then
	ktap_skip_all "needs gdb 14 or later, with Python"
	exit "$KSFT_SKIP"
fi

export GDB_TEST_BIN GDB_TEST_ONLY="$1"
# The script quits by itself, unless it has an error. It writes TAP to 3.
exec gdb -nx -batch -x "$GDB_TEST_BIN/compare.py" -ex 'quit 1' 3>&1 >/dev/null
