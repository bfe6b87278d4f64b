# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# The guest's root file system: Debian's packages, unpacked and otherwise
# untouched.

# What maintainer scripts would have done, as far as the guest needs it.
finish_root()
{
	local root=$1

	cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
	cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
	echo 'user:*:1000:1000:Unprivileged user:/home/user:/bin/bash' >>"$root/etc/passwd"
	echo 'user:*:1000:' >>"$root/etc/group"
	echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
	ln -sf mawk "$root/usr/bin/awk"
	ln -sf which.debianutils "$root/usr/bin/which"
	if [[ -d $root/usr/lib32 ]]; then
		ln -sfn usr/lib32 "$root/lib32"
		ln -sf ../lib32/ld-linux.so.2 "$root/usr/lib"
	fi
	mkdir -p "$root"/{dev,proc,sys,run,tmp,mnt,root,home/user}
	# Shared folders may lie below /root, and any user must reach them.
	chmod 755 "$root" "$root/root"
	rm -rf "$root"/usr/share/{doc,info,locale,man}
	install "$project/scripts/guest/boot" "$root/boot-guest"
}

# guest_root ARCH: prints the unpacked root. Its image is that path plus .erofs.
guest_root()
(
	local root=$cache/guest/$1 packages stamp

	set_arch "$1"
	mapfile -t packages < <(read_list "$project"/configs/guest{,-"$arch"}.packages | sort -u)
	stamp=$({
		echo "${packages[@]}"
		declare -f finish_root
		cat "$project/scripts/guest/boot"
	} | sha256sum)

	lock "guest-$arch"
	if [[ $stamp != "$(cat "$root.stamp" 2>/dev/null)" ]]; then
		umask 022
		need_packages erofs-utils debian-archive-keyring
		rm -rf "$root".{new,old,stamp}
		unpack_packages "$arch" "$root.new" "${packages[@]}" || exit
		finish_root "$root.new"
		step "making the $arch guest's disk" "$root.log" \
			mkfs.erofs --all-root -x-1 "$root.erofs.new" "$root.new"
		# Guests that are running keep the image that they opened.
		mv "$root.erofs.new" "$root.erofs"
		[[ ! -d $root ]] || mv "$root" "$root.old"
		mv "$root.new" "$root"
		rm -rf "$root.old"
		echo "$stamp" >"$root.stamp"
	fi
	echo "$root"
)
