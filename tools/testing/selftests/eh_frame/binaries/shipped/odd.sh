#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Code that is odd, but real: the cases in odd/. Each is built with and without
# frame pointers, and may never do worse than they do alone.

# shellcheck source=tools/testing/selftests/eh_frame/binaries/shipped/common.sh
. "$(dirname "$0")/bin/common.sh"

# long COMMAND...: a test that is close to another, and so only in the long form.
long()
{
	[[ ! $EH_FRAME_LONG ]] || "$@"
}

# run_case PROGRAM CASE [JUDGE_OPTION...]
run_case()
{
	expect "$frames $1 $2" judge --after-marker --compare --min-steps 20 --max-misses 0 \
		"${@:3}" "@$frames/$1" "$2"
}

# edited_library NAME ACTION...
edited_library()
{
	expect "$frames $1" judge --start marker --compare --min-steps 300 --max-misses 0 \
		@stage "@$frames/work.so" "${@:2}"
}

tables_are_there()
{
	local name linker

	long run_case cie-3 plain
	[[ $abi == i386 ]] || run_case cie-4 plain
	for name in empty_{function,cold_part}; do
		run_case empty-lld-19 "$name"
		for linker in bfd gold lld mold; do
			long run_case "empty-$linker" "$name"
		done
	done
	long run_case mappings patched_pages_100
	long run_case mappings patched_pages_140
	run_case mappings patched_pages_400
	edited_library "unloaded headers" unload-headers copy load
	long edited_library "unloaded headers, no sections" no-sections unload-headers memfd load
}

tables_are_wrong()
{
	local name lost_sp=()

	# The frame pointer gets past the wrong row, but on arm64 it does not give sp.
	[[ $abi/$frames != arm64/omit ]] || lost_sp=(--missing-tables)
	for name in wrong_row_{after_return,from_entry,register}; do
		run_case odd "$name" "${lost_sp[@]}"
	done
	run_case odd own_restorer_after_function
	run_case odd own_restorer_after_padding
	long run_case odd own_restorer_without_fde
	[[ $abi != i386 ]] || run_case odd own_restorer_without_info
	if [[ $abi == arm64 ]]; then
		run_case sve sve_epilogue
		return
	fi
	for name in retpoline-{gcc,gcc-inline,clang}; do
		run_case "$name" thunks
	done
	long run_case retpoline-clang-lazy thunks
}

tables_are_missing()
{
	local name

	for name in stripped-{bfd-frame,lld-19-frame,bfd-header}; do
		run_case "$name" plain
	done
	for name in stripped-{bfd-both,lld-19-both,lld-19-header}; do
		long run_case "$name" plain
	done
	run_case debug-frame plain
	label='analysis off: ' without_analysis run_case stripped-bfd-frame plain --missing-tables
	run_case odd call_null
	run_case odd call_data
	for name in call_{unmapped,null_with_signal_stack} jump_to_null; do
		long run_case odd "$name"
	done
	run_case stubs nested_function
	long run_case stubs indirect_function
	long run_case stubs tls_descriptor
}

# A stack may be short here, but it holds nothing false and is no worse than frame pointers.
code_misleads()
{
	local name

	for name in noreturn_{direct,library,pointer,before_epilogue} cold_part_returns \
		    computed_goto stack_{switch,exchange}; do
		run_case misleading "$name" --missing-tables --min-steps 10
	done
}

# On arm64 a frame record does not give sp. So with analysis off, the chain past
# generated code is exact only if each caller has a record too.
generated_code()
{
	local name lost_sp=()

	[[ $abi != arm64 || ! $label ]] || lost_sp=(--missing-tables)
	run_case odd jit_frameless ${label:+--missing-tables}
	run_case odd jit_from_no_record "${lost_sp[@]}"
	[[ $abi != arm64 ]] || run_case odd jit_from_saved_pair "${lost_sp[@]}"
	[[ ! $label ]] || run_case odd-forwarding jit_frameless
	[[ $abi/$frames != arm64/omit ]] && lost_sp=() || lost_sp=(--missing-tables)
	for name in jit_{writable,on_demand}; do
		run_case odd "$name" "${lost_sp[@]}"
	done
	for name in jit_{direct,writable_memfd,writable_twice}; do
		long run_case odd "$name" "${lost_sp[@]}"
	done
}

for abi in "${abis[@]}"; do
	for frames in omit keep; do
		tables_are_there
		tables_are_wrong
		tables_are_missing
		code_misleads
		label='indirect litter: ' EH_FRAME_LITTER=indirect code_misleads
		label='at the event: ' EH_FRAME_IMMEDIATE=1 long code_misleads
		generated_code
		label='analysis off: ' without_analysis generated_code
	done
done
finish
