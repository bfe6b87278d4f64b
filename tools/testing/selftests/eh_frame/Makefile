# SPDX-License-Identifier: GPL-2.0
#
# Each folder that has tests is one suite, and its *.mk files build them. The tests share
# lib/, judge/ and route/.
#
# KERNEL_TREE	a Linux tree to take lib.mk from, when this folder is not in one
# FRAGMENTS	the *.mk files to build; all of them by default
# ARCH, CROSS_COMPILE and OUTPUT have their usual meaning.

KERNEL_TREE ?= ../../../..
FRAGMENTS ?= $(filter-out %/rules.mk,$(sort $(wildcard */*.mk)))
OUTPUT ?= $(CURDIR)
ARCH ?= $(shell uname -m)

.DEFAULT_GOAL := all

# ABI is that of the tests. ABIS are those that the kernel reads tables for.
ifneq ($(filter arm64 aarch64,$(ARCH)),)
ABI := arm64
ABIS := arm64
else ifneq ($(filter riscv riscv64,$(ARCH)),)
ABI := riscv64
ABIS := riscv64
else ifneq ($(filter x86 x86_64,$(ARCH)),)
ABI := x86_64
ABIS := x86_64 i386
endif

triple_x86_64 := x86_64-linux-gnu
triple_i386 := i686-linux-gnu
triple_x32 := x86_64-linux-gnux32
triple_arm64 := aarch64-linux-gnu
triple_arm := arm-linux-gnueabihf
triple_riscv64 := riscv64-linux-gnu

# $(call compiler,ABI,TOOL), where TOOL is gcc, g++, clang or clang++
compiler = $(if $(filter clang%,$2),$2 --target=$(triple_$1),$(call gnu,$1,$2))
gnu = $(if $(filter $(ABI),$1),$(CROSS_COMPILE)$2,$(call gnu_compat,$1,$2))
gnu_compat = $(if $(filter i386,$1),$(call gnu_i386,$2),$(triple_$1)-$2)
gnu_i386 = $(if $(cross_i386),$(triple_i386)-$1,$(CROSS_COMPILE)$1 -m32)
cross_i386 := $(shell command -v $(triple_i386)-gcc)

# No frame pointers, so that only the tables can make a test pass.
COMMON_FLAGS := -O2 -g -Wall -fomit-frame-pointer -fasynchronous-unwind-tables \
		-I$(CURDIR)
TARGET_FLAGS = $(COMMON_FLAGS) -D_GNU_SOURCE $(USERCFLAGS) \
	       -I$(KERNEL_TREE)/tools/testing/selftests

LIB_SOURCES := $(wildcard lib/*.c)
LIB_HEADERS := $(wildcard lib/*.h)

# $(call lib,ABI) is the archive of lib/*.c.
lib = $(OUTPUT)/obj/$1/lib.a

# $(call optional,COMPILER,FLAGS) follows a command that failed. That is an
# error unless the toolchain cannot build an empty program either: then the
# file is left out, and the tests that need it skip.
optional = { ! echo 'int main(void) { return 0; }' | \
	$1 -x c - -x none $2 -o /dev/null 2>/dev/null && \
	echo "  SKIP     $@: no toolchain"; }

define lib_rules
$(OUTPUT)/obj/$1/%.o: lib/%.c $(LIB_HEADERS)
	$$(call msg,CC,$1,$$@)
	$$(Q)mkdir -p $$(@D)
	$$(Q)$(call compiler,$1,gcc) $$(TARGET_FLAGS) -fPIC -c $$< -o $$@ || \
		$$(call optional,$(call compiler,$1,gcc))

$(call lib,$1): $(LIB_SOURCES:lib/%.c=$(OUTPUT)/obj/$1/%.o)
	$$(Q)$$(RM) $$@
	$$(Q)$(CROSS_COMPILE)ar rcs $$@ $$^ || \
		$$(call optional,$(call compiler,$1,gcc))
endef
$(foreach abi,$(ABIS),$(eval $(call lib_rules,$(abi))))

# $(call target,ABI,NAME,INPUTS,FLAGS[,TOOL]) builds bin/ABI/NAME, a program or
# library for a test to look at. Headers among the INPUTS are only depended on.
comma := ,
target = $(eval $(call target_rule,$(strip $1),$(strip $2),$3,$4,$(or $(strip $5),gcc)))
define target_rule
all: $(OUTPUT)/bin/$1/$2
$(OUTPUT)/bin/$1/$2: private flags = $4
$(OUTPUT)/bin/$1/$2: $3 $(LIB_HEADERS)
	$$(call msg,CC,$1,$$@)
	$$(Q)mkdir -p $$(@D)
	$$(Q)$(call compiler,$1,$5) $$(TARGET_FLAGS) $$(filter-out %.h %.inc,$$^) \
		$$(flags) -o $$@ || \
		$$(call optional,$(call compiler,$1,$5),$$(flags))
endef

vpath %.c $(wildcard */ events/smp/)

# Other architectures have no tests.
include $(if $(ABI),judge/rules.mk route/rules.mk $(FRAGMENTS))

TEST_GEN_FILES += bin
EXTRA_CLEAN += $(OUTPUT)/obj
CFLAGS += $(COMMON_FLAGS)
LDLIBS += -pthread
OVERRIDE_TARGETS := 1

include $(KERNEL_TREE)/tools/testing/selftests/lib.mk

$(OUTPUT)/bin:
	$(Q)mkdir -p $@

# Scripts print their results with the kernel's own helpers, which they find in bin/.
all: $(OUTPUT)/bin/ktap_helpers.sh $(OUTPUT)/bin/ksft.py
$(OUTPUT)/bin/%: $(KERNEL_TREE)/tools/testing/selftests/kselftest/%
	$(Q)install -D -m 644 $< $@

# NAME comes from NAME.c, the library, and any more prerequisites it is given.
$(OUTPUT)/%: %.c $(LIB_HEADERS) $(call lib,$(ABI))
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.c %.S %.o,$^) \
		$(call lib,$(ABI)) $(LDLIBS) -o $@
