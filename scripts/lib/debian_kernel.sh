# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# Debian's own binary kernels, which are named debian-SERIES or debian-SERIES-FLAVOUR,
# with what it takes to boot one and to build a module for it.

# The modules that a guest needs to reach its disk and the host, and for images of others.
boot_modules=(virtio_pci virtio_blk virtio_console erofs overlay loop 9p 9pnet_virtio)

# set_debian_kernel NAME: sets its compiler, and its release if that is not the guest's.
set_debian_kernel()
{
	[[ $1 =~ ^debian-([0-9]+\.[0-9]+)(-rt|-cloud)?$ ]] || return
	series=${BASH_REMATCH[1]} flavour=${BASH_REMATCH[2]}
	kernel_suite='' gcc=gcc-14
	[[ $series != 6.1 ]] || kernel_suite=bookworm gcc=gcc-12
}

# relink ROOT FOLDER...: lets the host run their programs, with the libraries of the release in ROOT.
relink()
{
	local libraries=$1/usr/lib/$HOSTTYPE-linux-gnu file loader

	while read -rd '' file; do
		loader=$(patchelf --print-interpreter "$file" 2>/dev/null) || continue
		patchelf --set-interpreter "$libraries/${loader##*/}" "$file" &&
			patchelf --force-rpath --set-rpath "$libraries" "$file" || return
	done < <(find "${@:2}" -type f -perm -u+x -print0)
}

unpack_compiler_here()
{
	local package=$gcc other_suite=$kernel_suite

	[[ $arch == "$host_arch" ]] || package+=-${cpu/_/-}-linux-gnu
	unpack_packages "$host_arch" . "$package" pahole &&
		relink "${PWD%.new}" usr/bin usr/lib*/gcc*
}

# debian_compiler: prints the root of the compiler that the kernel was built with.
debian_compiler()
{
	need_packages make patchelf
	fetch_once "$cache/debian/$arch-$gcc" unpack_compiler_here
}

# packages_named PATTERN: prints each of them once.
packages_named()
{
	apt=apt-cache private_apt pkgnames linux- | grep -Ex "$1" | sort -u
}

# download_kernel: puts its packages in the current folder, and prints its release.
download_kernel()
(
	local own=$flavour-$debian_arch number packages

	open_apt "$arch"
	# A signed image comes days after its headers, and stays after they have gone.
	number=$(packages_named "linux-(headers|image)-$series\.[0-9]+(-[0-9]+|\+deb[0-9]+)$own" |
		 cut -d - -f 3- | sort -V | uniq -d | tail -n 1)
	[[ $number ]] || die "Debian's mirror has no Linux $series$flavour for $arch"
	number=${number%"$own"}
	# Debian has split its packages in several ways.
	mapfile -t packages < <(packages_named \
		"linux-(image|binary|base|modules|headers)-${number/+/.}($own|-common($flavour)?)")
	step "downloading Debian's Linux $number$own" "$PWD/log" private_apt download "${packages[@]}"
	echo "$number$own"
)

# The rest of Debian's 4,000 modules would only take time.
extract_kernel_packages()
{
	local file kept='fs|lib|crypto|arch|net/9p|drivers/(block|char|dax|firmware|nvdimm|virtio)'

	for file in ./*.deb; do
		dpkg-deb -x "$file" . && rm "$file" || return
	done
	[[ ! -d lib ]] || { cp -al lib usr && rm -r lib; } || return
	ln -s usr/lib lib
	find lib/modules/*/kernel -regextype egrep -type f ! -regex ".*/kernel/($kept)/.*" -delete ||
		return
	# perf searches each folder as it starts, and a thousand take a minute over the share.
	find lib/modules/*/kernel -type d -empty -delete
}

# Debian's headers and its links to them expect to be in /usr.
move_headers()
{
	local root=${PWD%.new}

	sed -i "s|/usr/src/|$root/usr/src/|" "usr/src/linux-headers-$1/Makefile" &&
		ln -s "usr/src/linux-headers-$1" headers &&
		relink "$2" usr/lib/linux-kbuild-*
}

make_initramfs()
{
	local busybox

	busybox=$(other_suite='' debian_binary "$arch" busybox-static) || return
	mkdir -p initramfs/{dev,mnt} && cp "$busybox/usr/bin/busybox" initramfs || return
	install "$project/scripts/guest/initramfs" initramfs/init || return
	modprobe -C /dev/null -d . -S "$1" --show-depends -a "${boot_modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", ++count, $2 }' |
		while read -r number file; do
			xzcat -f "$file" >"initramfs/$number.ko"
		done
	(cd initramfs && find . | cpio --quiet -o -H newc -R 0:0) >initrd && rm -r initramfs
}

unpack_debian_kernel_here()
{
	local other_suite=$kernel_suite compiler release kbuild

	compiler=$(debian_compiler) || return
	need_packages cpio kmod xz-utils
	release=$(download_kernel) || return
	kbuild=$(dpkg-deb -f "linux-headers-${release}_"*.deb Depends | grep -o 'linux-kbuild-[^ ,]*')
	(open_apt "$host_arch" && private_apt -q download "$kbuild") &&
		extract_kernel_packages && move_headers "$release" "$compiler" &&
		step "indexing its modules" "$PWD/log" depmod -b . "$release" &&
		make_initramfs "$release" || return
	ln -s "$(find boot usr/lib/modules -type f -name 'vmlinu[xz]*' | head -n 1)" image
}

# debian_kernel NAME: prints a folder that has its image, initrd, headers and lib/modules.
debian_kernel()
(
	set_debian_kernel "$1" || exit
	[[ $arch$kernel_suite != riscv64bookworm ]] || die "Debian has no Linux $series for $arch"
	fetch_once "$cache/debian/$arch-$1" unpack_debian_kernel_here
)

# module_make KERNEL OUTPUT [MAKE_ARG...]: make, for the module of one of $arch's kernels.
module_make()
(
	local headers=$cache/build/$arch-$1 compiler programs=''

	if set_debian_kernel "$1"; then
		headers=$(debian_kernel "$1")/headers && compiler=$(debian_compiler) || exit
		programs=$compiler/usr/bin:
	fi
	# The module has no use for debug information, which takes a third of the time.
	env PATH="$programs$PATH" make -C "$project/module" -j"${EH_FRAME_JOBS:-$(nproc)}" \
		KDIR="$headers" O="$2" ARCH="$linux_arch" \
		CROSS_COMPILE="$cross" CONFIG_DEBUG_INFO= CONFIG_DEBUG_INFO_BTF_MODULES= "${@:3}"
)

# build_module KERNEL: brings its module up to date, shows any warning, and prints its path.
build_module()
(
	local built=$cache/build/$arch-$1-module stamp

	lock "${built##*/}"
	# Even a make with nothing to do takes seconds, and a fresh clone would build all again.
	stamp=$(cd "$project" && find module kernel arch include mm -path module/build -prune -o \
		-type f ! -name '*.ko' -exec sha256sum {} + | sort |
		cat - "$cache/build/$arch-$1/stamp" 2>/dev/null | sha256sum)
	if [[ $stamp != "$(cat "$built/stamp" 2>/dev/null)" && (! ${EH_FRAME_NO_BUILD-} || ! -f $built.ko) ]]; then
		step "building the module for $arch $1" "$built/log" module_make "$1" "$built"
		grep -iA4 'warning:' "$built/log" >&2 || true
		# A rename, so that no guest loads half a file.
		cp "$built/unwind_eh_frame.ko" "$built.new" && mv "$built.new" "$built.ko" || exit
		echo "$stamp" >"$built/stamp"
	fi
	echo "$built.ko"
)
