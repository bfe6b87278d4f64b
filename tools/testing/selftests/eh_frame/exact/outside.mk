# SPDX-License-Identifier: GPL-2.0
#
# GLIBC_SOURCE and ELFUTILS_SOURCE name unpacked sources. Without them, these
# tests skip.

TEST_GEN_PROGS += outside_test

outside_inputs = exact/outside/backtrace.c exact/outside/backtrace.h $(call lib,$1)

# The tests look their functions up by name, and expect one frame for each.
outside_glibc_flags := -I$(CURDIR)/exact/outside -idirafter $(GLIBC_SOURCE) -rdynamic -w \
	-Dbacktrace=kernel_backtrace '-D__attribute_optimization_barrier__=__attribute__((noipa))'

outside_glibc = $(foreach n,2 3 4 5 6,$(call target,$1,tst-backtrace$n, \
	$(GLIBC_SOURCE)/debug/tst-backtrace$n.c $(outside_inputs),$(outside_glibc_flags)))

# At -O0 no frame is inlined or left by a tail call.
outside_elfutils = $(call target,$1,cleanup-13,exact/outside/cleanup.c $(outside_inputs), \
	-idirafter $(ELFUTILS_SOURCE) -O0 $(if $(filter arm64,$1),-fno-omit-frame-pointer) -w)

$(if $(GLIBC_SOURCE),$(foreach abi,$(ABIS),$(call outside_glibc,$(abi))))
$(if $(ELFUTILS_SOURCE),$(foreach abi,$(ABIS),$(call outside_elfutils,$(abi))))
