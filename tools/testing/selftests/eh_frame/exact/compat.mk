# SPDX-License-Identifier: GPL-2.0

TEST_GEN_PROGS += compat_test

# clang and lld need no cross toolchain for a program without libc.
$(call target,$(if $(filter arm64,$(ABI)),arm,x32),frames,exact/compat/frames.S,-nostdlib -static \
	-fuse-ld=lld,clang)
