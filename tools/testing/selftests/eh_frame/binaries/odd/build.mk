# SPDX-License-Identifier: GPL-2.0
# Code that is odd, but real. Each program is built into bin/ABI/omit/ without
# frame pointers, and into bin/ABI/keep/ with them. shipped.mk includes this.

odd_headers := binaries/odd/odd.h exact/step/cases.h judge/litter.h judge/marker.h
odd_plain := exact/step/main.c binaries/odd/plain.c
odd_flags_omit :=
odd_flags_keep := -fno-omit-frame-pointer

# $(call odd,ABI,FRAMES,NAME,INPUTS,FLAGS[,TOOL]). An input with no suffix is an
# object that was built so.
odd = $(call target,$1,$2/$3,$(odd_headers) \
	$(foreach input,$4,$(if $(suffix $(input)),$(input),$(OUTPUT)/bin/$1/$2/$(input).o)), \
	-g0 $(odd_flags_$2) $(if $(filter %.o,$3),-c,-Wl$(comma)-z$(comma)now) $5,$6)

# A cross gcc finds only the linkers of binutils, so the others are run by clang.
odd_linked = $(call odd,$1,$2,$3-$4,$5,-fuse-ld=$4,$(if $(filter bfd gold,$4),gcc,clang))

odd_assembly_x86_64 := binaries/odd/x86.S
odd_assembly_i386 := binaries/odd/x86.S
odd_assembly_arm64 := binaries/odd/arm64.S
odd_descriptors_x86_64 := -mtls-dialect=gnu2
odd_descriptors_i386 := -mtls-dialect=gnu2

# gas gives a version 4 CIE for i386 an address size of 8, which ld rejects.
odd_versions_x86_64 := 3 4
odd_versions_i386 := 3
odd_versions_arm64 := 3 4

odd_in_order := -falign-functions=1 -fno-toplevel-reorder -fno-reorder-functions
odd_no_tables := -fno-asynchronous-unwind-tables -fno-unwind-tables
odd_stack_code := -Wl,-z,execstack
odd_library := -shared -fPIC -nostdlib -fno-stack-protector -Wl,-e,work

define odd_programs
$(call odd,$1,$2,main.o,exact/step/main.c)
$(call odd,$1,$2,plain.o,binaries/odd/plain.c)
$(call odd,$1,$2,empty_hot.o,binaries/odd/empty_hot.c,$(odd_in_order))
$(call odd,$1,$2,empty_cold.o,binaries/odd/empty_cold.c,-fexceptions -fno-toplevel-reorder)

$(call odd,$1,$2,odd,main plain $(addprefix binaries/odd/,bad_calls.c jit.c restorers.c wrong_rows.c \
	template.inc) $(odd_assembly_$1) exact/step/asm.inc,-static-libgcc)
$(call odd,$1,$2,odd-forwarding,main plain binaries/odd/jit.c binaries/odd/template.inc $(odd_assembly_$1) \
	exact/step/asm.inc $(wildcard ../../../unwind/*.[ch]),-Wl$(comma)--no-as-needed -lgcc_s)
$(call odd,$1,$2,debug-frame,$(odd_plain),-g $(odd_no_tables))
$(call odd,$1,$2,misleading,$(odd_plain) binaries/odd/misleading.c binaries/odd/misleading.S exact/step/asm.inc, \
	$(odd_no_tables) -freorder-blocks-and-partition -fno-toplevel-reorder)
$(call odd,$1,$2,stubs,main plain binaries/odd/stubs.c,$(odd_stack_code))
$(call odd,$1,$2,tls.so,binaries/odd/tls.c,-shared -fPIC $(odd_descriptors_$1))
$(call odd,$1,$2,mappings,binaries/odd/mappings.c main plain,$(odd_in_order))
$(call odd,$1,$2,work.so,binaries/shipped/work.c binaries/shipped/work.h,$(odd_library))

$(foreach version,$(odd_versions_$1),
	$(call odd,$1,$2,cie-$(version),$(odd_plain),-Wa$(comma)--gdwarf-cie-version=$(version)))
$(foreach linker,bfd gold lld lld-19 mold,
	$(call odd_linked,$1,$2,empty,$(linker),main plain empty_hot empty_cold))
$(foreach linker,bfd lld-19,
	$(call odd_linked,$1,$2,plain,$(linker),main plain)
	$(foreach part,frame header both,$(eval $(call odd_stripped,$1,$2,$(linker),$(part)))))
$(if $(filter arm64,$1),$(call odd_arm64,$1,$2),$(call odd_x86,$1,$2))
endef

odd_sections_frame := .eh_frame
odd_sections_header := .eh_frame_hdr
odd_sections_both := .eh_frame .eh_frame_hdr

define odd_stripped
all: $(OUTPUT)/bin/$1/$2/stripped-$3-$4
$(OUTPUT)/bin/$1/$2/stripped-$3-$4: $(OUTPUT)/bin/$1/$2/plain-$3
	$$(call msg,OBJCOPY,$1,$$@)
	$$(Q)test ! -e $$< || $$$$($(call compiler,$1,gcc) -print-prog-name=objcopy) \
		$(odd_sections_$4:%=-R %) $$< $$@
endef

odd_thunks = -fno-builtin -fcf-protection=none -mindirect-branch=$1 -mfunction-return=$1
odd_retpoline := -fno-builtin -mretpoline -fuse-ld=lld-19 -Wl,-z,retpolineplt
odd_lazy := -Wl,-z,lazy

define odd_x86
$(call odd,$1,$2,retpoline-gcc,$(odd_plain) binaries/odd/retpoline.c,$(call odd_thunks,thunk))
$(call odd,$1,$2,retpoline-gcc-inline,$(odd_plain) binaries/odd/retpoline.c,$(call odd_thunks,thunk-inline))
$(call odd,$1,$2,retpoline-clang,$(odd_plain) binaries/odd/retpoline.c,$(odd_retpoline),clang-19)
$(call odd,$1,$2,retpoline-clang-lazy,$(odd_plain) binaries/odd/retpoline.c,$(odd_retpoline) \
	$(odd_lazy),clang-19)
endef

odd_arm64 = $(call odd,$1,$2,sve,main plain binaries/odd/sve.c,-march=armv8.2-a+sve -fstack-clash-protection)

$(foreach abi,$(ABIS),$(foreach frames,omit keep,$(eval $(call odd_programs,$(abi),$(frames)))))
