#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The few instructions without tables that every program runs.

# shellcheck source=tools/testing/selftests/eh_frame/binaries/shipped/common.sh
. "$(dirname "$0")/bin/common.sh"

readonly NO_MISS=(--max-misses 0 --min-steps 20)

all_stubs()
{
	local name

	for name in plt-{bfd,gold,lld,mold}{,-no-pie,-now,-static}; do
		expect "$name" judge --start marker --only "/$name" "${NO_MISS[@]}" "@$name"
	done
	for name in plt-{bfd,lld}-guarded; do
		expect "$name" judge --start marker --only /copy "${NO_MISS[@]}" \
			@stage "@$name" no-properties copy exec
	done

	for name in plt-bfd-now plt-bfd-no-pie; do
		expect "start and exit, $name" \
			judge --only "/$name" --compare "${NO_MISS[@]}" "@$name"
	done

	expect "the loader's entry" judge --start exec --steps 300 "${NO_MISS[@]}" @loader
	# The frames are the initializer, _dl_init and _dl_start_user.
	expect "the loader's initializers" \
		judge --start marker --marker-frames 3 --only /ld-linux "${NO_MISS[@]}" @loader

	for name in roots roots-static; do
		expect "clone, $name" judge --start marker --follow "${NO_MISS[@]}" "@$name" clone
		expect "new thread, $name" \
			judge --start marker --follow --compare "${NO_MISS[@]}" "@$name" thread
	done

	# glibc's tables are wrong while it switches stacks, so leave its code out.
	expect "makecontext" judge --start marker --only /roots "${NO_MISS[@]}" @roots context
}

# Reading the code would hide a stub that is no longer known.
for abi in "${abis[@]}"; do
	all_stubs
	label='analysis off: ' without_analysis all_stubs
done
finish
