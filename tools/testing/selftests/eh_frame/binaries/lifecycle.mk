# SPDX-License-Identifier: GPL-2.0
# Libraries that come and go, fork and exec, linkers, and perf's ways to attach.

TEST_GEN_PROGS += remap_test linking_test perf_modes_test

$(OUTPUT)/perf_modes_test: binaries/lifecycle/perf_modes.sh
	$(Q)install $< $@

$(OUTPUT)/remap_test: binaries/lifecycle/sample.c binaries/lifecycle/relay.h

$(call target,$(ABI),spin,binaries/lifecycle/spin.c)

# One segment, no relocations, and an entry point: mmap() is enough to load it.
relay_so := -g0 -shared -fPIC -nostdlib -fno-stack-protector \
	-Wl,-e,relay,-z,noseparate-code,-z,norelro,-z,max-page-size=4096
$(foreach size,1024 2048,$(call target,$(ABI),relay-$(size).so, \
	binaries/lifecycle/relay.c binaries/lifecycle/relay.h,-DFRAME_SIZE=$(size) $(relay_so)))

# A cross gcc finds only the linkers of binutils.
driver_bfd := gcc
driver_gold := gcc
driver_lld := clang
driver_mold := clang

link_pie := -pie
link_no-pie := -no-pie
link_static-pie := -static-pie

# $(call object,ABI,NAME,SOURCE,FLAGS) compiles once what is linked many times.
# $(call objects,ABI,NAMES) are the results.
object = $(call target,$1,$2.o,$3 binaries/lifecycle/relay.h,-c -fPIE $4)
objects = $(2:%=$(OUTPUT)/bin/$1/%.o)

# $(call check,ABI,NAME,OBJECTS,LINKER,MODE)
check = $(call target,$1,check-$2,$(call objects,$1,check $3) $(call lib,$1), \
	-fuse-ld=$4 $(link_$5),$(driver_$4))

no_tables := -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables

# arm64 code that calls into code without tables has to keep frame records.
records_arm64 := -fno-omit-frame-pointer

define lifecycle_programs
$(call object,$1,check,binaries/lifecycle/check.c)
$(call object,$1,sample,binaries/lifecycle/sample.c)
$(call object,$1,sample-records,binaries/lifecycle/sample.c,$(records_$1))
$(call object,$1,relay-1024,binaries/lifecycle/relay.c,-DFRAME_SIZE=1024)
$(call object,$1,relay-2048,binaries/lifecycle/relay.c,-DFRAME_SIZE=2048)
$(call object,$1,relay-no-tables,binaries/lifecycle/relay.c,-DFRAME_SIZE=64 $(no_tables))
$(foreach linker,bfd gold lld mold,$(foreach mode,pie no-pie,
	$(call check,$1,$(linker)-$(mode),sample relay-1024,$(linker),$(mode))))
$(foreach linker,bfd lld mold,
	$(call check,$1,$(linker)-static-pie,sample relay-1024,$(linker),static-pie))
$(call check,$1,other-frame,sample relay-2048,bfd,no-pie)
$(call check,$1,mixed,sample-records relay-no-tables,bfd,pie)
$(call check,$1,mixed-no-records,sample relay-no-tables,bfd,pie)
endef
$(foreach abi,$(ABIS),$(eval $(call lifecycle_programs,$(abi))))
