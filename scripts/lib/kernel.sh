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

unpack_linux()
{
	dpkg-deb --fsys-tarfile "$1" | tar -xO "./usr/src/linux-source-$linux_series.tar.xz" |
		tar -xvJ -C "$2" --strip-components=1 --no-same-owner
}

download_linux()
(
	local package=linux-source-$linux_series file

	open_apt x86_64
	mkdir -p "$cache/downloads" && cd "$cache/downloads" || exit
	# apt resumes a partial file, and checks it against the signed index.
	step "downloading $package" "$cache/downloads/log" private_apt download "$package"
	file=$(printf '%s\n' "$package"_*.deb | sort -V | tail -n 1)
	step "unpacking $file" "$cache/downloads/log" unpack_linux "$file" "$1"
)

copy_linux()
{
	step "copying $1" "$cache/src/log" rsync -av --no-owner --no-group --exclude=/.git "$1/" "$2"
}

# stock_tree: prints the pristine tree: Debian's, or a copy of $EH_FRAME_TREE.
stock_tree()
(
	local tree=$cache/src/stock origin

	[[ $cache != *[[:space:]:]* ]] ||
		die "kbuild cannot work in '$cache'; set EH_FRAME_CACHE to a path with no space or colon"
	lock source
	if [[ ${EH_FRAME_TREE-} ]]; then
		origin=$(realpath -m "$EH_FRAME_TREE")
		"$project/scripts/apply" --check "$origin" || exit
		[[ ! -e $origin/.config ]] || die "$origin is not clean; run 'make mrproper' in it"
		[[ $origin == "$(cat "$cache/src/origin" 2>/dev/null)" ]] ||
			rm -rf "$cache"/{src,build,kernels}
	fi
	if [[ ! -d $tree ]]; then
		rm -rf "$tree.new"
		mkdir -p "$tree.new"
		if [[ ${origin-} ]]; then
			copy_linux "$origin" "$tree.new"
			"$project/scripts/apply" --remove --force "$tree.new" >&2 || exit
		else
			download_linux "$tree.new" || exit
		fi
		echo "${origin-}" >"$cache/src/origin"
		mv "$tree.new" "$tree"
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

# kbuild TREE OUTPUT MAKE_ARG...: make, for $arch.
kbuild()
{
	make -C "$1" O="$2" ARCH="$arch" CROSS_COMPILE="$cross" -j"${EH_FRAME_JOBS:-$(nproc)}" \
		KBUILD_BUILD_USER=eh-frame KBUILD_BUILD_HOST=eh-frame "${@:3}"
}

# config_fragments KERNEL: prints what $arch's KERNEL adds to tinyconfig.
config_fragments()
{
	cat "$project"/configs/{common,"$arch"}.config
	[[ $1 == stock ]] || cat "$project/configs/release.config"
	[[ $1 != debug ]] || cat "$project/configs/debug.config"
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
