# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Kernel trees and kbuild. They live in the cache, because kbuild refuses a
# path with a space, which the checkout's may have.

# kernel_image ARCH KERNEL: where scripts/build leaves a finished kernel.
kernel_image()
{
	echo "$cache/kernels/$1-$2"
}

# unpack_linux FILE DIR: FILE is a tarball, or Debian's package of one.
unpack_linux()
{
	if [[ $1 == *.deb ]]; then
		dpkg-deb --fsys-tarfile "$1" | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
			tar -xvJ -C "$2" --no-same-owner
	else
		tar -xvf "$1" -C "$2" --no-same-owner
	fi
}

# without_mirror REASON: says how to go on without Debian's source package.
without_mirror()
{
	say "$1"
	die "get a Linux $linux_series tarball, as from https://cdn.kernel.org/pub/linux/kernel/v${linux_series%.*}.x/," \
	    "and give it to 'scripts/run --tree FILE', or to any command in EH_FRAME_TREE"
}

download_linux()
(
	local package=linux-source-$linux_series file

	open_apt x86_64
	mkdir -p "$cache/downloads" && cd "$cache/downloads" || exit
	private_apt --print-uris download "$package" &>/dev/null ||
		without_mirror "Debian's mirror no longer has $package"
	# apt resumes a partial file, and checks it against the signed index.
	(step "downloading $package" "$cache/downloads/log" private_apt download "$package") ||
		without_mirror "if trying again does not help, $package may have left the mirror"
	file=$(printf '%s\n' "$package"_*.deb | sort -V | tail -n 1)
	step "unpacking $file" "$cache/downloads/log" unpack_linux "$file" "$1"
)

copy_linux()
{
	step "copying $1" "$cache/src/log" rsync -av --no-owner --no-group --exclude=/.git "$1/" "$2"
}

# check_linux TREE NAME: the project must fit TREE, which the user knows as NAME.
check_linux()
{
	local said

	said=$("$project/scripts/apply" --check "$1" 2>&1) || die "${said//"$1"/"$2"}"
	[[ ! -e $1/.config ]] || die "$2 is not clean; run 'make mrproper' in it"
}

# tree_origin: checks $EH_FRAME_TREE, and prints what tells it from another.
tree_origin()
{
	local path

	path=$(realpath -m "$EH_FRAME_TREE")
	[[ $path/ != "$cache"/@(src|build|kernels)/* ]] ||
		die "$path is in the part of the cache that it would replace; move it elsewhere"
	if [[ -d $path ]]; then
		check_linux "$path" "$path"
		echo "$path"
	elif [[ -f $path ]]; then
		stat -c '%n %s %Y' "$path"
	else
		die "there is no folder or tarball '$EH_FRAME_TREE'"
	fi
}

# fetch_linux DIR: puts a pristine tree in or below DIR, and prints its top.
fetch_linux()
{
	local top=$1 entries

	if [[ ! ${EH_FRAME_TREE-} ]]; then
		download_linux "$top" || exit
	elif [[ -d $EH_FRAME_TREE ]]; then
		copy_linux "$EH_FRAME_TREE" "$top"
	else
		(step "unpacking $EH_FRAME_TREE" "$cache/src/log" unpack_linux "$EH_FRAME_TREE" "$top") ||
			die "$EH_FRAME_TREE is not a tarball, or is damaged"
	fi
	entries=("$top"/*)
	[[ ${#entries[@]} != 1 || ! -d ${entries[0]} || -L ${entries[0]} ]] || top=${entries[0]}
	if [[ ${EH_FRAME_TREE-} ]]; then
		check_linux "$top" "$EH_FRAME_TREE"
		"$project/scripts/apply" --remove --force "$top" >&2 || exit
	fi
	echo "$top"
}

# stock_tree: prints the pristine tree: Debian's, or a copy of $EH_FRAME_TREE.
stock_tree()
(
	local tree=$cache/src/stock origin='' top

	[[ $cache != *[[:space:]:]* ]] ||
		die "kbuild cannot work in '$cache'; set EH_FRAME_CACHE to a path with no space or colon"
	lock source
	[[ ! ${EH_FRAME_TREE-} ]] || origin=$(tree_origin) || exit
	if [[ ! -d $tree || ($origin && $origin != "$(cat "$cache/src/origin" 2>/dev/null)") ]]; then
		rm -rf "$tree".{new,old}
		mkdir -p "$tree.new"
		if ! top=$(fetch_linux "$tree.new"); then
			rm -rf "$tree.new"
			exit 1
		fi
		# What was made from another tree goes only now that the new one is known to be good.
		[[ ! -d $tree ]] || mv "$tree" "$tree.old"
		[[ $origin == "$(cat "$cache/src/origin" 2>/dev/null)" ]] ||
			rm -rf "$cache"/{src/patched{,.new},build,kernels}
		echo "$origin" >"$cache/src/origin"
		mv "$top" "$tree"
		rm -rf "$tree".{new,old}
	fi
	echo "$tree"
)

# patched_tree: prints a tree that holds the project as it is now. With
# EH_FRAME_NO_BUILD it stays as the last build left it.
patched_tree()
(
	local tree=$cache/src/patched stock

	stock=$(stock_tree) || exit
	lock source
	if [[ ! -d $tree ]]; then
		copy_linux "$stock" "$tree.new"
		mv "$tree.new" "$tree"
	fi
	if [[ ! ${EH_FRAME_NO_BUILD-} || ! -d $tree/.eh-frame ]]; then
		"$project/scripts/apply" --force "$tree" >&2 || exit
	fi
	echo "$tree"
)

# need_toolchain: what it takes to build a kernel for $arch.
need_toolchain()
{
	need_package_list build
	command -v "${cross}gcc" >/dev/null || need_packages "gcc-${cpu/_/-}-linux-gnu"
}

# need_pahole: puts one on the PATH that can write this kernel's BTF. Debian 12's
# is too old, so this is the guest's release's, started through its own loader.
need_pahole()
{
	local programs

	programs=$(host_programs pahole pahole) || exit
	PATH=$programs:$PATH
}

# kbuild TREE OUTPUT MAKE_ARG...: make, for $arch.
kbuild()
{
	make -C "$1" O="$2" ARCH="$linux_arch" CROSS_COMPILE="$cross" -j"${EH_FRAME_JOBS:-$(nproc)}" \
		KBUILD_BUILD_USER=eh-frame KBUILD_BUILD_HOST=eh-frame "${@:3}"
}

# config_fragments KERNEL: prints what $arch's KERNEL adds to tinyconfig.
config_fragments()
{
	local own=$project/configs/$arch-${1#stock-}.config

	cat "$project"/configs/{common,"$arch"}.config
	[[ $1 == stock* ]] || cat "$project/configs/release.config"
	[[ $1 != *debug ]] || cat "$project/configs/debug.config"
	[[ $1 != debug ]] || echo CONFIG_UNWIND_USER_DEBUG=y
	[[ $1 != stock-debug ]] || cat "$project/configs/module.config"
	[[ ! -f $own ]] || cat "$own"
}

# check_config CONFIG WANTED: Kconfig drops, in silence, an option whose
# dependencies are not met. An option's last line in WANTED counts.
check_config()
{
	local lost

	lost=$(awk -F= '
		!/^CONFIG_/ { next }
		FILENAME == ARGV[1] { have[$1] = $2; next }
		{ want[$1] = $2 }
		END {
			for (name in want)
				if (want[name] != (name in have ? have[name] : "n"))
					print name "=" want[name]
		}' "$1" "$2" | sort | xargs)
	[[ -z $lost ]] || die "these options did not take effect: $lost"
}

write_config()
{
	kbuild "$@" tinyconfig && cat "$2/wanted.new" >>"$2/.config" && kbuild "$@" olddefconfig
}

# configure TREE OUTPUT [MAKE_ARG...]: tinyconfig plus the options on stdin.
configure()
{
	local output=$2

	mkdir -p "$output"
	cat >"$output/wanted.new"
	if cmp -s "$output"/wanted{,.new}; then
		step "checking the options of ${output##*/}" "$output/log" kbuild "$@" olddefconfig
	else
		rm -f "$output/wanted"
		step "configuring ${output##*/}" "$output/log" write_config "$@"
	fi
	check_config "$output/.config" "$output/wanted.new"
	mv "$output"/wanted{.new,}
}
