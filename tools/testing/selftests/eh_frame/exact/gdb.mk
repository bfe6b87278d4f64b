# SPDX-License-Identifier: GPL-2.0

TEST_GEN_PROGS += gdb_test

$(OUTPUT)/gdb_test: exact/gdb/run.sh $(OUTPUT)/bin/compare.py $(OUTPUT)/bin/programs.py
	$(Q)install $< $@

$(OUTPUT)/bin/%.py: exact/gdb/%.py
	$(Q)install -D -m 644 $< $@

# The probe has the stepping judge's list of known errors, which depends on clang's version.
clang_major := $(or $(firstword $(subst ., ,$(shell clang -dumpversion 2>/dev/null))),0)
$(call target,$(ABI),gdb-probe.so,exact/gdb/probe.c $(addprefix judge/,known.c site.c $(ABI).c) \
	$(wildcard judge/*.h) $(call lib,$(ABI)),-shared -fPIC -DCLANG_MAJOR=$(clang_major))
$(foreach abi,$(ABIS),$(call target,$(abi),gdb-repeatable.so,exact/gdb/repeatable.c,-shared -fPIC))

gdb_flags_O0 := -O0
gdb_flags_O2 := -O2
gdb_flags_Os := -Os
gdb_flags_lto = -O2 -flto $(if $(filter clang%,$(tool)),-fuse-ld=lld)

$(foreach abi,$(ABIS),$(foreach tool,gcc g++ clang clang++,$(foreach level,O0 O2 Os lto, \
	$(call target,$(abi),gdb-$(tool)-$(level),exact/gdb/workload.$(if $(filter %++,$(tool)),cc,c), \
		$(gdb_flags_$(level)),$(tool)))))
