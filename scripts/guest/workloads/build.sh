#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# usage: build.sh GCC_ROOT SELFTESTS
#
# Builds a library from some of the selftests' files, with the gcc in GCC_ROOT.

set -e
export PATH="$1/usr/bin:$PATH" LD_LIBRARY_PATH="$1/usr/lib/${MACHINE:=$(uname -m)}-linux-gnu"
"$MACHINE-linux-gnu-gcc" --sysroot="$1" -O2 -D_GNU_SOURCE -fPIC -shared -nostdlib -o /tmp/built.so \
	"$2/lib/chain.c" "$2/lib/controls.c" "$2/lib/maps.c"
