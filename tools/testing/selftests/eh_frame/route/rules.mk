# SPDX-License-Identifier: GPL-2.0
#
# $(call route_tests,FOLDER) builds each FOLDER/NAME_test.c with the call stacks that are made to
# order here, for every ABI: NAME_test is the native one, and NAME_i386_test the other on x86.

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

LDLIBS += $(route_link)

# An image with one file, which route/device.c overwrites. Its tests skip without it.
route_image := $(if $(shell command -v mkfs.erofs),$(OUTPUT)/bin/$(ABI)/blank.erofs)
$(OUTPUT)/bin/$(ABI)/blank.erofs:
	$(call msg,MKFS,,$@)
	$(Q)mkdir -p $(@D) $(OUTPUT)/obj/blank
	$(Q)yes 'blank object...' | head -c 524288 >$(OUTPUT)/obj/blank/object
	$(Q)mkfs.erofs --quiet --all-root -T0 -Enoinline_data $@ $(OUTPUT)/obj/blank

# Without a toolchain, the test is a script that skips.
$(OUTPUT)/%_i386_test: %_test.c $(call route_inputs,i386) $(call lib,i386)
	$(call msg,CC,i386,$@)
	$(Q)$(call compiler,i386,gcc) $(TARGET_FLAGS) $(filter %.c %.o %.a,$^) $(route_link) \
		-pthread -o $@ || \
		{ $(call optional,$(call compiler,i386,gcc)) && \
		  printf '%s\n' '#!/bin/sh' '. "$$(dirname "$$0")/bin/ktap_helpers.sh"' \
			'ktap_skip_all "no i386 toolchain"' 'exit "$$KSFT_SKIP"' >$@ && \
		  chmod +x $@; }

route_tests = $(eval $(call route_rules,$(patsubst $1/%_test.c,%,$(wildcard $1/*_test.c)),$1))
define route_rules
all: $(route_image)
TEST_GEN_PROGS += $(1:%=%_test) $(if $(filter i386,$(ABIS)),$(1:%=%_i386_test))
$(1:%=$(OUTPUT)/%_test): $(call route_inputs,$(ABI))
$(1:%=$(OUTPUT)/%_test) $(1:%=$(OUTPUT)/%_i386_test): $(wildcard $2/*.h)
endef
