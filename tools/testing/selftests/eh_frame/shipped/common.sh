# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What the tests of shipped binaries share: TAP, and running the judge.

readonly KSFT_SKIP=4

top=$(cd "$(dirname "$0")" && pwd)
case $(uname -m) in
x86_64) abis=(x86_64 i386) ;;
*) abis=(arm64) ;;
esac
abi=${abis[0]}
number=0
failed=0

# Only the tests whose names match this pattern run.
pattern=${1:-.}

echo "TAP version 13"
if [ "$(id -u)" != 0 ]; then
	echo "1..0 # SKIP needs root"
	exit $KSFT_SKIP
fi
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# expect NAME COMMAND...: one test, run in an empty folder. An argument of the
# form @FILE stands for that target file of $abi; without it the test skips.
expect()
{
	local name="$abi $1" words=() word

	[[ $name =~ $pattern ]] || return 0
	number=$((number + 1))
	for word in "${@:2}"; do
		words+=("${word/#@/$top/bin/$abi/}")
		if [[ $word == @* && ! -e ${words[-1]} ]]; then
			echo "ok $number $name # SKIP no toolchain for ${word#@}"
			return
		fi
	done

	mkdir "$scratch/$number"
	(cd "$scratch/$number" && "${words[@]}")
	case $? in
	0) echo "ok $number $name" ;;
	"$KSFT_SKIP") echo "ok $number $name # SKIP cannot run here" ;;
	*) echo "not ok $number $name"; failed=1 ;;
	esac
	rm -rf "${scratch:?}/$number"
}

judge()
{
	"$top/step_judge" --show 1 "$@"
}

finish()
{
	echo "1..$number"
	exit $failed
}
