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

# build_go VERSION [SUITE]
build_go()
{
	local root cgo names=("go-$1" "go-$1-cgo")

	root=$(other_suite=${2-} debian_tree "$host_arch" "golang-$1-go")/usr/lib/go-$1 || return
	for cgo in 0 1; do
		(cd "$chain_sources/go" &&
		 GOROOT=$root GOCACHE=$cache/go GOARCH=$debian_arch CC=${cross}gcc CGO_ENABLED=$cgo \
			"$root/bin/go" build -buildvcs=false -o "$OLDPWD/${names[cgo]}") || return
	done
}

# Debian has no .NET, and builds Ruby without its JIT.
fetch_conda_runtimes()
{
	micromamba create -qy -p "$PWD/env" -c conda-forge dotnet-runtime ruby
}

# Fills the current folder.
build_chains()
{
	local tree

	build_go 1.19 bookworm && build_go 1.26 || return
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
