# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Paths, messages and locks. Every script sources this file, which brings in
# the other helpers.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=$(realpath -m "${EH_FRAME_CACHE:-$HOME/.cache/linux-eh-frame}")
export EH_FRAME_CACHE=$cache
# A relative path must outlast a change of folder.
[[ ! ${EH_FRAME_TREE-} || $EH_FRAME_TREE == /* ]] || export EH_FRAME_TREE=$PWD/$EH_FRAME_TREE
export PYTHONDONTWRITEBYTECODE=1
# Debian leaves depmod and mkfs out of a user's PATH, though they need no root to work on files.
[[ :$PATH: == *:/usr/sbin:* ]] || PATH+=:/usr/sbin:/sbin

linux_series=7.3
guest_suite=trixie
all_arches=(x86_64 arm64 riscv64)
# Those whose guests the suites run. The suite riscv64 names its own.
read -ra arches <<<"${EH_FRAME_ARCHES:-x86_64 arm64}"
host_arch=${HOSTTYPE/aarch64/arm64}
kernels=(release debug stock stock-debug)
debian_kernels=(debian-6.1 debian-6.12 debian-7.3)
[[ ${arches[*]} != riscv64 ]] || debian_kernels=(debian-6.12)

say()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die()
{
	say "$@"
	exit 1
}

# A script's help is the comment at its top.
usage()
{
	sed -n '4,/^$/s/^# \?//p' "$0"
}

bad_usage()
{
	say "$@"
	usage >&2
	exit 2
}

# other_option ARG: the last branch of every option parser.
other_option()
{
	[[ $1 == -h || $1 == --help ]] || bad_usage "unknown option '$1'"
	usage
	exit 0
}

# one_of WHAT VALUE VALID...
one_of()
{
	local what=$1 value=$2 valid

	shift 2
	for valid; do
		[[ $value == "$valid" ]] && return
	done
	say "unknown $what '$value'; valid: $*"
	exit 2
}

# need_number OPTION VALUE
need_number()
{
	[[ $2 =~ ^[1-9][0-9]*$ ]] || bad_usage "$1 needs a positive number, not '$2'"
}

# set_arch ARCH: every tool has its own name for an architecture.
set_arch()
{
	one_of architecture "$1" "${all_arches[@]}"
	arch=$1 linux_arch=${1/riscv64/riscv}
	case $arch in
	x86_64)
		debian_arch=amd64 cpu=x86_64 qemu_package=qemu-system-x86
		image_path=arch/x86/boot/bzImage
		;;
	arm64)
		debian_arch=arm64 cpu=aarch64 qemu_package=qemu-system-arm
		image_path=arch/arm64/boot/Image
		;;
	riscv64)
		debian_arch=riscv64 cpu=riscv64 qemu_package=qemu-system-misc
		image_path=arch/riscv/boot/Image
		;;
	esac
	cross=$cpu-linux-gnu-
}

# lock NAME: held until unlock, or until the shell and its children end.
lock()
{
	mkdir -p "$cache/locks" || exit
	exec {lock_fd}>"$cache/locks/$1" || exit
	flock -n "$lock_fd" && return
	say "waiting for another command that works on $1"
	flock "$lock_fd"
}

unlock()
{
	exec {lock_fd}>&-
}

# scratch_dir: sets $scratch to a folder that guests see, removed on exit.
scratch_dir()
{
	mkdir -p "$cache/tmp" || exit
	scratch=$(mktemp -d "$cache/tmp/${0##*/}.XXXXXX") || exit
	trap 'rm -rf "$scratch"' EXIT
}

# read_list FILE...: the lines that are neither empty nor comments.
read_list()
{
	sed -e 's/[[:space:]]*\(#.*\)\?$//' -e '/^$/d' "$@"
}

# Every few seconds, shows the time so far and the last line of stdin.
progress()
{
	local start=$SECONDS shown=$SECONDS every=30 line last=''

	[[ -t 2 ]] && every=5
	while IFS= read -rt "$every" line || (($? > 128)); do
		last=${line:-$last}
		((SECONDS - shown >= every)) || continue
		shown=$SECONDS
		printf '  [%3d s] %.68s\n' $((SECONDS - start)) "$last" >&2
	done
}

# step TITLE LOG COMMAND...: a long job. Its output goes to LOG, whose end shows
# if it fails.
step()
{
	say "$1"
	mkdir -p "${2%/*}"
	(set -o pipefail; "${@:3}" </dev/null 2>&1 | tee "$2" | progress) && return
	tail -n 30 "$2" >&2
	die "$1: failed; the whole log is $2"
}

# run_python NAME ARG...: hands over to lib/NAME.py. It needs no Debian if the
# tools are there.
run_python()
{
	hash python3 patch git 2>/dev/null || need_packages python3 patch git
	exec python3 "$project/scripts/lib/$1.py" "${@:2}"
}

# shellcheck source=scripts/lib/debian.sh
. "$project/scripts/lib/debian.sh"
# shellcheck source=scripts/lib/kernel.sh
. "$project/scripts/lib/kernel.sh"
# shellcheck source=scripts/lib/debian_kernel.sh
. "$project/scripts/lib/debian_kernel.sh"
# shellcheck source=scripts/lib/guest.sh
. "$project/scripts/lib/guest.sh"
