# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Compiles the project's part of the kernel and nothing else, for the suites
# that look for warnings.

# kbuild cannot take a space in the checkout's path, so it gets a link.
sparse=$cache/sparse
mkdir -p "$cache" && ln -sf "$project/scripts/lib/sparse" "$sparse"

# The project's own files in the kernel proper.
own_files()
{
	(cd "$project" && find kernel mm include arch -type f -name '*.[chS]')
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

# is_built TREE OUTPUT PATH: of an object, or a folder with a slash at its end.
# Any Makefile above it may list it, as in "obj-y += folder/file.o".
is_built()
{
	local tree=$1 output=$2 path=$3 folder=${3%/} makefile

	[[ ! $path =~ ^(arch/)?[^/]+/$ ]] || return 0
	while [[ $folder == */* ]]; do
		folder=${folder%/*}
		makefile=$tree/$folder/Kbuild
		[[ -f $makefile ]] || makefile=$tree/$folder/Makefile
		if [[ -f $makefile ]] && listed "$output" "$makefile" "${path#"$folder"/}"; then
			is_built "$tree" "$output" "$folder/"
			return
		fi
	done
	return 1
}

# listed OUTPUT MAKEFILE ENTRY
listed()
{
	local entries

	# shellcheck disable=SC2016 # make's own variables
	entries=$(make -s -f "$1/.config" -f "$2" -f - srctree="$tree" src="${2%/*}" list \
		  <<<'list:; @echo $(foreach name,$(filter %-y,$(.VARIABLES)),$($(name)))' 2>/dev/null)
	[[ " $entries " == *" $3 "* ]]
}

# without_warning COMMAND...: shows a build's output, and fails if the build
# fails or warns.
without_warning()
{
	local said status=0

	said=$("$@" 2>&1) || status=$?
	echo "$said"
	((status == 0)) && ! grep -i warning <<<"$said"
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

# compiles_with OPTIONS [MAKE_ARG...]: the project's files, and those that it
# patches, compile for $arch without a warning. OPTIONS is like 'SMP=n NR_CPUS=1'.
compiles_with()
{
	local built status=0

	need_toolchain
	# Only the build is judged. Progress, on stderr, can quote Kconfig's word of an override.
	built=$(compile "$(own_files; patched_files)" "${@:2}" \
		< <(xargs -rn1 printf 'CONFIG_%s\n' <<<"$1")) || status=$?
	without_warning printf '%s\n' "$built" && ((status == 0))
}
