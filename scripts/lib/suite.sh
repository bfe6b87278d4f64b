# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What each script of a suite in scripts/suites/ sources: TAP, and the selftests.

# shellcheck source=scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# The kernel's ktap_helpers.sh numbers the tests of one process. A suite joins
# the results of subshells, programs and guests, and may run with no Linux tree,
# so its lines have no numbers and no plan.
pass()
{
	echo "ok - $*"
}

fail()
{
	echo "not ok - $*"
}

# skip NAME REASON
skip()
{
	echo "ok - $1 # SKIP $2"
}

# check NAME COMMAND...: one test. COMMAND runs in a subshell, and its output
# shows only if it fails.
check()
{
	local check_output

	if check_output=$("${@:2}" 2>&1 </dev/null); then
		pass "$1"
	else
		fail "$1"
		tail -n 60 <<<"$check_output" | sed 's/^/# /'
	fi
}

# tap_from LABEL COMMAND...: passes on COMMAND's TAP with LABEL before each
# name. It adds a failure if COMMAND fails without saying so, or reports nothing.
tap_from()
{
	local label=$1 status=0 line results=0 failures=0

	shift
	while IFS= read -r line; do
		if [[ $line =~ ^((not )?ok)\ ([0-9]+\ ?)?(-\ )?(.*) ]]; then
			echo "${BASH_REMATCH[1]} - $label: ${BASH_REMATCH[5]}"
			results=$((results + 1))
			[[ -z ${BASH_REMATCH[2]} ]] || failures=$((failures + 1))
		elif [[ ! $line =~ ^(TAP\ version|1\.\.[0-9]+$) ]]; then
			echo "# ${line#\# }"
		fi
	done < <("$@" 2>&1 </dev/null)
	wait $! || status=$?
	if ((status && !failures)); then
		fail "$label: exit status $status"
	elif ((!results)); then
		fail "$label: reported no test"
	fi
}

# guest_tap ARCH KERNEL [RUN_OPTION...] -- COMMAND...: tap_from, in a guest.
# EH_FRAME_KERNEL overrides KERNEL, to see the tests fail on the stock one.
guest_tap()
{
	local kernel=${EH_FRAME_KERNEL:-$2}

	tap_from "$1 $kernel${EH_FRAME_IMMEDIATE:+ immediate}" "$project/scripts/run" --arch "$1" --kernel "$kernel" "${@:3}"
}

module_tests=../../../../module/tests/tests.mk

# build_selftests ARCH [MAKE_ARG...]: prints the folder that they are built in.
build_selftests()
(
	local sources=$cache/selftests/source output=$cache/selftests/$1 tree

	set_arch "$1"
	shift
	tree=$(stock_tree) || exit
	lock "selftests-$arch"
	# make cannot take a space in the checkout's path, so it builds a copy. That keeps the
	# times of the files that are the same, so a fresh clone does not build everything again.
	sources+=-$arch
	mkdir -p "$sources" "$output"
	(cd "$project" && rsync -rlpR --checksum --delete tools kernel include module/tests "$sources") ||
		exit
	step "building the $arch selftests" "$output.log" \
		make -C "$sources/tools/testing/selftests/eh_frame" -j"${EH_FRAME_JOBS:-$(nproc)}" \
		KERNEL_TREE="$tree" OUTPUT="$output" ARCH="$linux_arch" CROSS_COMPILE="$cross" "$@"
	echo "$output"
)

# tests_in ARCH FOLDER...: the selftests whose sources are in these; in the long form, for each ABI.
tests_in()
{
	local folder source

	for folder in "${@:2}"; do
		for source in "$project/tools/testing/selftests/eh_frame/$folder"/*_test.c; do
			basename "$source" .c
			[[ $1 != x86_64 || ! ${EH_FRAME_LONG-} ]] ||
				echo "$(basename "$source" _test.c)_i386_test"
		done
	done
}

# run_selftests ARCH KERNEL FRAGMENTS [RUN_OPTION...] -- TEST...: builds
# those *.mk files, and runs each TEST (a program and its arguments) in one guest.
run_selftests()
{
	local output options=()

	if ! output=$(build_selftests "$1" FRAGMENTS="$3"); then
		fail "$1: build the $3 selftests"
		return
	fi
	options=("$1" "$2")
	shift 3
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	shift
	(cd "$output" && guest_tap "${options[@]}" -- "$project/scripts/guest/selftests" "$@")
}

# need_seed: checks EH_FRAME_SEED, or picks one, and exports it.
need_seed()
{
	export EH_FRAME_SEED=${EH_FRAME_SEED:-$((SRANDOM % 999999999 + 1))}
	[[ $EH_FRAME_SEED =~ ^[1-9][0-9]{0,9}$ ]] && ((EH_FRAME_SEED < 1 << 32)) && return
	say "the seed must be a number from 1 to $(((1 << 32) - 1)), not '$EH_FRAME_SEED'"
	exit 2
}

# long_form_only NAME: ends a suite that has no short form.
long_form_only()
{
	[[ ${EH_FRAME_LONG-} ]] && return
	skip "$1" "needs --long"
	exit 0
}

# short_form_has_one_arch: leaves the other guests to the long form, as counted skips.
short_form_has_one_arch()
{
	local other

	[[ ${EH_FRAME_LONG-} ]] && return
	for other in "${arches[@]:1}"; do
		skip "$other" "needs --long"
	done
	arches=("${arches[0]}")
}

# short_form_has_one_abi: the same, for a suite that leaves out i386 too, as tests_in does.
short_form_has_one_abi()
{
	short_form_has_one_arch
	[[ ${EH_FRAME_LONG-} ]] || skip "the selftests for i386" "needs --long"
}

# for_each_debian_kernel COMMAND...: with $arch and $kernel set. The short form has only one.
for_each_debian_kernel()
{
	local name kernel

	for name in "${arches[@]}"; do
		set_arch "$name"
		for kernel in "${debian_kernels[@]}"; do
			if [[ ${EH_FRAME_LONG-} || $arch-$kernel == x86_64-debian-6.12 ]]; then
				"$@"
			else
				skip "$arch $kernel" "needs --long"
			fi
		done
	done
}

# exits_with STATUS PATTERN COMMAND...: and prints something that matches.
exits_with()
{
	local output status=0

	output=$("${@:3}" 2>&1) || status=$?
	printf '%s\nexit status %d\n' "$output" "$status"
	[[ $status == "$1" && $output =~ $2 ]]
}
