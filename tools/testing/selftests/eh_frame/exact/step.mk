# SPDX-License-Identifier: GPL-2.0

TEST_GEN_PROGS += step_test

step_sources := $(addprefix exact/step/,main.c frames.c cases.h) judge/marker.h
step_assembly_x86_64 := x86.S
step_assembly_arm64 := arm64.S mte.c vectors.c
step_assembly_riscv64 := riscv64.S
step_more := $(addprefix exact/step/,signals.c libraries.c assembly.c asm.inc) \
	     $(addprefix exact/step/,$(step_assembly_$(ABI)))
step_now := -Wl,-z,now

step_harden_x86_64 := -fcf-protection
step_harden_i386 := -fcf-protection
step_harden_arm64 := -mbranch-protection=standard

# $(call step_build,ABI,NAME,FLAGS[,TOOL])
step_build = $(call target,$1,step-$2,$(step_sources),$(step_now) $3,$4)

define step_builds
$(call target,$1,step-gcc,$(step_sources) $(step_more),$(step_now) -pthread -ldl)
$(call target,$1,step-lazy,$(step_sources) $(step_more),-Wl$(comma)-z$(comma)lazy -pthread -ldl)
$(call target,$1,step-throw,exact/step/throw.cc judge/marker.h,$(step_now),g++)
$(call step_build,$1,gcc-O0,-O0 -fno-omit-frame-pointer)
$(call step_build,$1,gcc-Os,-Os)
$(call step_build,$1,gcc-hardened,-fstack-clash-protection -fstack-protector-all \
	$(step_harden_$1))
$(call step_build,$1,clang,,clang)
$(call step_build,$1,clang-O0,-O0 -fno-omit-frame-pointer,clang)
endef
$(foreach abi,$(ABIS),$(eval $(call step_builds,$(abi))))

ifeq ($(ABI),arm64)
$(call step_build,arm64,gcc-b-key,-march=armv8.3-a -mbranch-protection=pac-ret+leaf+b-key)
$(call step_build,arm64,gcc-sve,-march=armv8.2-a+sve)
# GNU ld makes no search table if it meets a call frame instruction that it does not know.
$(call target,arm64,step-ra-state,$(step_sources) exact/step/ra_state.S exact/step/asm.inc,$(step_now) \
	-DRA_STATE -fuse-ld=lld,clang)
endif
