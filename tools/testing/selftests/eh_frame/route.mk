# SPDX-License-Identifier: GPL-2.0
#
# Tests of call stacks made to order (route/). Each is built for every ABI:
# NAME_test is the native one, and NAME_i386_test the other on x86.

ROUTE_TESTS := controls uprobe exec_exit late_sample ftrace \
	       ftrace_smp registers session \
	       stress_tables stress_stacks stress_tasks limits cost memory
ROUTE_TESTS += stall swap mapping erofs fallback large_static outermost
ROUTE_TESTS += immediate bpf stress_events sharing busy stress_caches
ROUTE_TESTS += registry remote analysis stress_code harm slowdown
LIMITS := ../../../../kernel/unwind/eh_frame/limits.h
ROUTE_HEADERS := $(wildcard route/*.h route/*.inc) $(LIMITS)
ROUTE_OBJECTS := $(addsuffix .o,$(basename $(wildcard route/*.c route/*.S)))

route_inputs = $(ROUTE_HEADERS) $(ROUTE_OBJECTS:%=$(OUTPUT)/obj/$1/%)

define route_rule
$(OUTPUT)/obj/$1/route/%.o: route/%.$2 $(ROUTE_HEADERS) $(LIB_HEADERS)
	$$(call msg,CC,$1,$$@)
	$$(Q)mkdir -p $$(@D)
	$$(Q)$(call compiler,$1,gcc) $$(TARGET_FLAGS) -c $$< -o $$@ || \
		$$(call optional,$(call compiler,$1,gcc))
endef
$(foreach abi,$(ABIS),$(foreach ext,c S,$(eval $(call route_rule,$(abi),$(ext)))))

TEST_PROGS += leak_test.sh
TEST_GEN_PROGS += $(ROUTE_TESTS:%=%_test)
$(ROUTE_TESTS:%=$(OUTPUT)/%_test): $(call route_inputs,$(ABI))

LDLIBS += $(route_link)
$(OUTPUT)/large_static_%: private route_link := -static -Wl,--no-eh-frame-hdr

# Linked in, the library for LD_PRELOAD comes before libgcc just the same.
$(OUTPUT)/registry_%: private route_link := -Wl,--no-as-needed -lgcc_s
$(OUTPUT)/registry_test $(OUTPUT)/registry_i386_test: $(wildcard ../../../unwind/*.[ch])

# An image with one file, which route/device.c overwrites. Its tests skip without it.
ifneq ($(shell command -v mkfs.erofs),)
all: $(OUTPUT)/bin/$(ABI)/blank.erofs
endif
$(OUTPUT)/bin/$(ABI)/blank.erofs:
	$(call msg,MKFS,,$@)
	$(Q)mkdir -p $(@D) $(OUTPUT)/obj/blank
	$(Q)yes 'blank object...' | head -c 524288 >$(OUTPUT)/obj/blank/object
	$(Q)mkfs.erofs --quiet --all-root -T0 -Enoinline_data $@ $(OUTPUT)/obj/blank

ifneq ($(filter i386,$(ABIS)),)
TEST_GEN_PROGS += $(ROUTE_TESTS:%=%_i386_test)

# Without a toolchain, the test is a script that skips.
$(ROUTE_TESTS:%=$(OUTPUT)/%_i386_test): $(OUTPUT)/%_i386_test: %_test.c \
		$(call route_inputs,i386) $(call lib,i386)
	$(call msg,CC,i386,$@)
	$(Q)$(call compiler,i386,gcc) $(TARGET_FLAGS) $(filter %.c %.o %.a,$^) $(route_link) \
		-pthread -o $@ || \
		{ $(call optional,$(call compiler,i386,gcc)) && \
		  printf '%s\n' '#!/bin/sh' '. "$$(dirname "$$0")/bin/ktap_helpers.sh"' \
			'ktap_skip_all "no i386 toolchain"' 'exit "$$KSFT_SKIP"' >$@ && \
		  chmod +x $@; }
endif

# lib.mk copies scripts to OUTPUT only when the kernel's own Makefile calls it.
ifneq ($(abspath $(OUTPUT)),$(CURDIR))
all: $(OUTPUT)/leak_test.sh
$(OUTPUT)/leak_test.sh: leak_test.sh
	$(Q)install -m 755 $< $@
endif
