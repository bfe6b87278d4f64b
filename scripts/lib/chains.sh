# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# What scripts/guest/chain needs: its programs, built for $arch, and their runtimes.

chain_sources=$project/scripts/guest/workloads/chains

# Prints the tree of the runtimes that the guest lacks. Only Go is tried on arm64.
chain_packages()
{
	[[ $arch != x86_64 ]] ||
		debian_tree "$arch" default-jre-headless erlang-base libopenblas0-serial luajit \
			mono-runtime php-cli shellcheck
}

# go_build VERSION OUTPUT CGO [OPTION...]
go_build()
{
	local root suite=''

	[[ $1 != 1.19 ]] || suite=bookworm
	root=$(other_suite=$suite debian_tree "$host_arch" "golang-$1-go")/usr/lib/go-$1 &&
		GOROOT=$root GOCACHE=$cache/go GOARCH=$debian_arch CC=${cross}gcc CGO_ENABLED=$3 \
			env -C "$chain_sources/go" "$root/bin/go" build -buildvcs=false -o "$PWD/$2" "${@:4}"
}

# Debian has no .NET, and builds Ruby without its JIT.
fetch_conda_runtimes()
{
	micromamba create -qy -p "$PWD/env" -c conda-forge dotnet-runtime ruby
}

# Fills the current folder.
build_chains()
{
	local tree version

	for version in 1.19 1.26; do
		go_build $version go-$version 0 && go_build $version go-$version-cgo 1 || return
	done
	[[ $arch == x86_64 ]] || return 0

	need_packages default-jdk-headless mono-mcs
	javac -d . "$chain_sources/Chain.java" &&
		mcs -optimize -out:Chain.exe "$chain_sources/Chain.cs" &&
		cp "$chain_sources/Chain.runtimeconfig.json" . &&
		"${cross}gcc" -O2 -o openblas "$chain_sources/chain.c" &&
		tree=$(other_suite=bookworm debian_tree "$arch" php8.2-cli) && ln -s "$tree" debian-12 ||
		return
	command -v micromamba >/dev/null || return 0
	tree=$(fetch_once "$cache/debian/$arch-conda-forge" fetch_conda_runtimes) &&
		ln -s "$tree/env" conda-forge
}
