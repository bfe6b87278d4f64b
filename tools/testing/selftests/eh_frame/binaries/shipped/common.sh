# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What the tests of shipped binaries share: running a test, and the judge.

top=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=/dev/null
. "$top/bin/ktap_helpers.sh"

case $(uname -m) in
x86_64) abis=(x86_64 i386) ;;
*) abis=(arm64) ;;
esac
abi=${abis[0]}
number=0

# Only the tests whose names match this pattern run.
pattern=${1:-.}

ktap_print_header
if [ "$(id -u)" != 0 ]; then
	ktap_skip_all "needs root"
	exit "$KSFT_SKIP"
fi
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# expect NAME COMMAND...: one test, run in an empty folder. An argument of the
# form @FILE stands for that target file of $abi; without it the test skips.
expect()
{
	local name="$abi ${label-}$1" words=() word

	[[ $name =~ $pattern ]] || return 0
	number=$((number + 1))
	for word in "${@:2}"; do
		words+=("${word/#@/$top/bin/$abi/}")
		if [[ $word == @* && ! -e ${words[-1]} ]]; then
			ktap_print_msg "no toolchain for ${word#@}"
			ktap_test_skip "$name"
			return
		fi
	done

	mkdir "$scratch/$number"
	(cd "$scratch/$number" && "${words[@]}")
	case $? in
	0) ktap_test_pass "$name" ;;
	"$KSFT_SKIP") ktap_test_skip "$name" ;;
	*) ktap_test_fail "$name" ;;
	esac
	rm -rf "${scratch:?}/$number"
}

# A test that allows no miss needs no comparison with frame pointers alone, which
# takes as long again. The long form makes it all the same.
judge()
{
	"$top/step_judge" --show "${EH_FRAME_SHOW:-1}" ${EH_FRAME_SHOW:+--show-excused} \
		${EH_FRAME_LONG:+--compare} "$@"
}

# without_analysis COMMAND...
without_analysis()
{
	local switch=/proc/sys/kernel/unwind_analysis status=0

	echo 0 >$switch || return
	"$@" || status=$?
	echo 1 >$switch
	return $status
}

finish()
{
	ktap_set_plan "$number"
	ktap_finished
}
