# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# add_packages TREE: lays packages that debian_tree has unpacked under the guest's own.
# No maintainer script runs, so this stands in for update-alternatives: programs and
# libraries that the packages keep in folders of their own are made public.
add_packages()
{
	local layers=/run/image/mnt/packages top path

	for top in etc opt usr var; do
		[[ -d $1/$top ]] || continue
		mkdir -p "/$top" $layers/$top/{upper,work}
		mount -t overlay packages "/$top" -o "lowerdir=/$top:${1//,/\\,}/$top" \
			-o "upperdir=$layers/$top/upper,workdir=$layers/$top/work" || return
	done
	for path in /usr/lib/*/*/bin /usr/games; do
		[[ ! -d $path ]] || PATH+=:$path
	done
	for path in /usr/lib/*-linux-gnu/*/lib*.so.?; do
		[[ ! -e $path || -e ${path%/*/*}/${path##*/} ]] || ln -s "$path" "${path%/*/*}"
	done
}
