# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Compiles the project's part of the kernel and nothing else, for the suites
# that look for warnings.

# The project's own files in the kernel proper.
own_files()
{
	(cd "$project" && find kernel include arch -type f -name '*.[chS]')
}

patched_files()
{
	sed -n 's|^+++ b/||p' "$project"/patches/*.patch | sort -u
}

# objects TREE OUTPUT: of the C files on stdin, the objects that OUTPUT's
# configuration builds. kbuild compiles any object that it is asked for, so this
# asks each Makefile on the way down for its lists.
objects()
{
	local tree=$1 output=$2 file

	while read -r file; do
		[[ $file == *.c && $file != tools/* ]] || continue
		[[ $file != arch/* || $file == "${image_path%%/boot/*}"/* ]] || continue
		is_built "$tree" "$output" "${file%.c}.o" && echo "${file%.c}.o"
	done
	return 0
}

is_built()
{
	local tree=$1 output=$2 path=$3 folder=${3%/*} makefile

	while [[ $folder == */* || $path == "$3" ]]; do
		makefile=$tree/$folder/Kbuild
		[[ -f $makefile ]] || makefile=$tree/$folder/Makefile
		listed "$output" "$makefile" "${path#"$folder"/}" || return
		path=$folder/ folder=${folder%/*}
	done
	[[ $folder == arch || $path == "$folder/" ]] ||
		listed "$output" "$tree/$folder/Makefile" "${path#"$folder"/}"
}

# listed OUTPUT MAKEFILE ENTRY
listed()
{
	# shellcheck disable=SC2016 # make's own variables
	make -s -f "$1/.config" -f "$2" -f - srctree="$tree" src="${2%/*}" list \
		<<<'list:; @echo $(foreach name,$(filter %-y,$(.VARIABLES)),$($(name)))' \
		2>/dev/null | grep -qwF -- "$3"
}

# compile FILES [MAKE_ARG...]: compiles FILES, a list, for $arch with the release
# options and then those on stdin. Prints kbuild's output. Configurations share
# a folder, so that kbuild's own tools are built once.
compile()
{
	local output=$cache/build/$arch-check files=$1 tree targets

	shift
	tree=$(patched_tree) || return
	lock "${output##*/}"
	configure "$tree" "$output" "$@" < <(config_fragments release; cat)
	mapfile -t targets < <(objects "$tree" "$output" <<<"$files")
	((${#targets[@]})) || die "nothing to compile"
	# Warnings show only when a file is compiled.
	(cd "$output" && rm -f "${targets[@]}")
	kbuild "$tree" "$output" "$@" "${targets[@]}" 2>&1
}
