# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Debian packages: installed on the host, or fetched for the guest through a
# private apt state, which leaves the host's sources alone.

as_root()
{
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "there is no sudo; run as root: $*"
		sudo "$@"
	fi
}

# need_packages PACKAGE...: installs on the host those that are missing.
need_packages()
{
	local installed package missing=()

	command -v dpkg-query >/dev/null || die "this needs Debian 12 or 13"
	installed=$(dpkg-query -W -f ' ${db:Status-Status}:${Package} ' "$@" 2>/dev/null) || true
	for package; do
		[[ $installed == *" installed:$package "* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	say "installing ${missing[*]}"
	as_root apt-get -q update >&2 </dev/null || say "going on with the old package lists"
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=600 \
		install --no-install-recommends "${missing[@]}" >&2 </dev/null ||
		die "could not install ${missing[*]}"
}

# need_package_list NAME: the same for configs/NAME.packages.
need_package_list()
{
	local packages

	mapfile -t packages < <(read_list "$project/configs/$1.packages")
	need_packages "${packages[@]}"
}

host_mirror()
{
	# shellcheck disable=SC2016 # apt's own variable
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

debian_mirror()
{
	local mirror=${EH_FRAME_MIRROR:-$(host_mirror)}

	if [[ -z $mirror ]]; then
		as_root apt-get -q update >&2
		mirror=$(host_mirror)
	fi
	[[ $mirror ]] || die "apt knows no Debian mirror; name one in EH_FRAME_MIRROR"
	echo "$mirror"
}

# private_apt ARG...: apt-get for $debian_arch, with nothing installed. The release
# is the guest's, unless $other_suite names one. $apt can name another of apt's programs.
private_apt()
{
	local state=$cache/apt/$debian_arch${other_suite-}

	"${apt-apt-get}" -q -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=- \
		-o Dir::Etc::preferences=- -o Dir::Etc::preferencesparts="$state/empty/partial" \
		-o Dir::State="$state" -o Dir::State::status="$state/status" \
		-o Dir::Cache="$state" -o Dir::Cache::archives="$state/archives" \
		-o APT::Architecture="$debian_arch" -o APT::Architectures="$debian_arch" \
		-o APT::Install-Recommends=false -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Languages=none -o Acquire::Retries=3 -o Debug::NoLocking=true "$@"
}

# open_apt ARCH: locks the private state, and refreshes lists over an hour old,
# as mirrors drop the versions that they replace. Call it in a subshell.
open_apt()
{
	local state mirror key=/usr/share/keyrings/debian-archive-keyring.gpg

	set_arch "$1"
	state=$cache/apt/$debian_arch${other_suite-}
	lock "apt-$arch"
	[[ $(find "$state/updated" -mmin -60 2>/dev/null) ]] && return

	mirror=$(debian_mirror) || exit
	mkdir -p "$state"/{lists,archives,empty}/partial
	: >"$state/status"
	printf "%s [signed-by=$key] %s %s main\n" \
		deb "$mirror" "${other_suite:-$guest_suite}" \
		deb-src "$mirror" "$guest_suite" \
		deb "$mirror" "$guest_suite-backports" >"$state/sources.list"
	step "reading Debian's $debian_arch package lists" "$state/log" \
		private_apt --error-on=any update
	touch "$state/updated"
}

# unpack_packages ARCH DIR PACKAGE...: unpacks them and all that they depend
# on into DIR. No maintainer script runs, so any user can do it for any ARCH.
unpack_packages()
(
	local dir=$2 state deb debs

	open_apt "$1"
	shift 2
	state=$cache/apt/$debian_arch${other_suite-}
	step "downloading $debian_arch packages" "$state/log" \
		private_apt -y --download-only install "$@"

	# Only against an empty archive does apt name every file.
	mkdir -p "$dir"/usr/{bin,sbin,lib}
	debs=$(private_apt -q -o Dir::Cache::archives="$state/empty" --print-uris install "$@" |
		awk '/^\047/ { print $2 }')
	[[ $debs ]] || die "apt chose no file for $*"
	ln -sfn -t "$dir" usr/{bin,sbin,lib}
	say "unpacking $(wc -l <<<"$debs") packages"
	for deb in $debs; do
		dpkg-deb --fsys-tarfile "$state/archives/$deb" |
			tar -x -C "$dir" --keep-directory-symlink --no-same-owner ||
			die "could not unpack $deb"
	done
)

# fetch_once DIR COMMAND...: prints DIR, which COMMAND fills the first time.
fetch_once()
(
	local dir=$1

	shift
	lock "fetch-${dir##*/}"
	if [[ ! -d $dir ]]; then
		rm -rf "$dir.new"
		mkdir -p "$dir.new"
		(cd "$dir.new" && "$@" >&2) || die "could not fetch ${dir##*/}"
		mv "$dir.new" "$dir"
	fi
	echo "$dir"
)

unpack_binary_here()
{
	open_apt "$1" && private_apt download "$2" && dpkg-deb -x ./*.deb . && rm ./*.deb
}

unpack_source_here()
{
	open_apt x86_64 && private_apt --download-only source "$1" &&
		dpkg-source --no-check -x ./*.dsc source
}

# add_package NAME: for an option that names one, in $packages.
add_package()
{
	[[ $1 =~ ^[a-z0-9][a-z0-9.+-]+$ ]] || bad_usage "'$1' is not a package's name"
	packages+=("$1")
}

# debian_binary ARCH PACKAGE: prints the folder of one unpacked package.
debian_binary()
{
	fetch_once "$cache/debian/$1-${2%%/*}" unpack_binary_here "$1" "$2"
}

# debian_tree ARCH PACKAGE...: the same, with all that they depend on.
debian_tree()
{
	local names=${*:2}

	fetch_once "$cache/debian/$1${other_suite-}-${names// /+}-tree" unpack_packages "$1" . "${@:2}"
}

# host_programs PACKAGE PROGRAM...: prints a folder of scripts that start the package's
# programs on the host, with the loader and the libraries of their own release.
host_programs()
{
	local root libraries program

	root=$(debian_tree "$host_arch" "$1") || return
	libraries=$root/usr/lib/$(uname -m)-linux-gnu
	mkdir -p "$root/start"
	for program in "${@:2}"; do
		printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$libraries"/ld-linux-* \
			"$libraries" "$root/usr/bin/$program" >"$root/start/$$"
		chmod +x "$root/start/$$"
		mv "$root/start/$$" "$root/start/${program##*-}"
	done
	echo "$root/start"
}

# debian_source PACKAGE: prints the folder of an unpacked source package.
debian_source()
{
	local dir

	dir=$(fetch_once "$cache/debian/source-$1" unpack_source_here "$1") && echo "$dir/source"
}
