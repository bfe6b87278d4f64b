# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# The unwinder's host build, tools/testing/eh_frame. Source common.sh first.

host_build=$cache/host/build

# host_make [MAKE_ARG...]: a program NAME is the target $host_build/NAME.
host_make()
(
	local sources=$cache/host/source tree

	tree=$(stock_tree) || exit
	lock host
	# make cannot take a space in the checkout's path, so it builds a copy.
	mkdir -p "$sources"
	(cd "$project" && rsync -rlR --checksum --delete arch include kernel \
		tools/testing/{eh_frame,selftests/eh_frame/lib} "$sources") || exit
	make -s -C "$sources/tools/testing/eh_frame" -j"${EH_FRAME_JOBS:-$(nproc)}" \
		KERNEL_TREE="$tree" OUTPUT="$host_build" "$@"
)
