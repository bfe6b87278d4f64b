# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Building libraries that have SFrame, for $arch. Source common.sh first.

# sframe_binutils VERSION: prints the folder of binutils that write that version.
sframe_binutils()
{
	# shellcheck disable=SC2034 # for debian.sh
	(($1 == 2)) || local other_suite=testing
	host_programs "binutils-${cpu/_/-}-linux-gnu" "$cross"{as,ld,objcopy,readelf}
}

# sframe_library VERSION OUTPUT GCC_ARG...: builds OUTPUT.so with both kinds of table, and
# OUTPUT-alone.so, which has only SFrame.
sframe_library()
{
	local tools

	tools=$(sframe_binutils "$1") &&
		"${cross}gcc" -B"$tools" -O2 -fPIC -shared -fno-use-linker-plugin -Wa,--gsframe \
			"${@:3}" -o "$2.so" &&
		"$tools/objcopy" -R .eh_frame -R .eh_frame_hdr "$2.so" "$2-alone.so" &&
		[[ $("$tools/readelf" --sframe "$2.so") == *SFRAME_VERSION_$1* ]]
}
