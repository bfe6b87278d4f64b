# SPDX-License-Identifier: GPL-2.0
#
# The unwinder's portable files, built for the host. See README.md.
#
# OUTPUT	where to build
# KERNEL_TREE	a Linux tree to take kselftest_harness.h and the decoders from, if this is not one

TOP := ../../..
OUTPUT ?= build
KERNEL_TREE ?= $(TOP)
CLANG ?= clang
FUZZ_FLAGS ?= -seed=1 -runs=100000

UNWINDER := $(TOP)/kernel/unwind/eh_frame
include $(UNWINDER)/Makefile
PORTABLE := $(patsubst %.o,$(UNWINDER)/%.c,$(core) $(cache) $(sframe) $(analysis) \
					  sources/registered.o)
ABIS := $(wildcard $(TOP)/arch/*/kernel/unwind_eh_frame_abi.c \
		   $(TOP)/arch/*/kernel/unwind_eh_frame_stubs.c \
		   $(TOP)/arch/*/kernel/unwind_eh_frame_decoder.c)
WRITER := image.c other_abis.c tools/testing/selftests/eh_frame/lib/image.c
LINUX_DECODER := x86_length.c insn.c inat.c
HEADERS := $(addprefix $(TOP)/include/linux/unwind_,eh_frame_arch.h eh_frame_stubs.h user_reason.h \
						    eh_frame_decoder.h) \
	   $(TOP)/include/uapi/linux/unwind_table.h

# The unwinder's limits.h must not hide the system's. Its headers in include/linux
# count as system headers, which -MMD would leave out of the dependencies.
FLAGS := -std=gnu11 -g -O2 -Wall -Werror -fno-strict-aliasing -D_GNU_SOURCE -MD -MP \
	 -include shim.h -iquote $(UNWINDER)
EMPTY_HEADERS := -idirafter $(OUTPUT)/include
X86_TOOLS := $(KERNEL_TREE)/tools/arch/x86
KSELFTEST := -isystem $(KERNEL_TREE)/tools/testing/selftests
# A user pointer can be null. The last option, which the kernel has too, lets one be indexed.
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all \
	    -ftrivial-auto-var-init=pattern -fno-delete-null-pointer-checks
comma := ,
LINK_FUZZER := -fsanitize=fuzzer $(patsubst %,-Wl$(comma)--wrap=eh_%,lookup_record_row \
	       lookup_code_row lookup_confirm score_of analysis_row)

# Each flavour is a folder of objects, and the command that builds them.
FLAVOURS := checked threads plain own fuzz coverage mips
checked := $(CLANG) $(SANITIZE) -O1 $(KSELFTEST)
threads := $(CLANG) -fsanitize=thread -DTHREADS -O1 $(KSELFTEST)
plain := $(CC) $(KSELFTEST)
own := $(CC) -DOWN_MEMORY -fomit-frame-pointer
fuzz := $(CLANG) $(SANITIZE) -DPAGE_SHIFT=8
coverage := $(CLANG) -DPAGE_SHIFT=8 -fprofile-instr-generate -fcoverage-mapping
mips := mips64el-linux-gnuabi64-gcc -fasynchronous-unwind-tables

TESTS := $(patsubst unit/%.c,$(OUTPUT)/%,$(wildcard unit/*_test.c))

all: tests $(addprefix $(OUTPUT)/,compare_libdw fuzzer benchmark)
tests: $(TESTS) $(OUTPUT)/race

# $(call objects,FLAVOUR,SOURCES): those, and the unwinder in its fake kernel.
objects = $(patsubst %.c,$(OUTPUT)/$1/%.o,$(subst $(TOP)/,,$(PORTABLE) $(ABIS)) space.c task.c \
					     worker.c $2)

define flavour_rules
$(OUTPUT)/$1/%.o: %.c Makefile | $(OUTPUT)/include/stamp
	@mkdir -p $$(@D)
	$$(firstword $$($1)) $$(FLAGS) $$(wordlist 2,99,$$($1)) $$(DECODER_FLAGS) \
		$(EMPTY_HEADERS) -c $$< -o $$@
$(OUTPUT)/$1/%.o: $(TOP)/%.c Makefile | $(OUTPUT)/include/stamp
	@mkdir -p $$(@D)
	$$(firstword $$($1)) $$(FLAGS) $$(wordlist 2,99,$$($1)) $$(UNWINDER_FLAGS) \
		$$(DECODER_FLAGS) $(EMPTY_HEADERS) -c $$< -o $$@
$(OUTPUT)/$1/in%.o: $(X86_TOOLS)/lib/in%.c $(OUTPUT)/include/inat-tables.c | $(OUTPUT)/include/stamp
	@mkdir -p $$(@D)
	$$(firstword $$($1)) $$(FLAGS) $$(wordlist 2,99,$$($1)) $(EMPTY_HEADERS) -c $$< -o $$@
$(OUTPUT)/$1/x86_length.o: DECODER_FLAGS := -idirafter $(X86_TOOLS)/include
$(OUTPUT)/$1/arch/arm64/%_decoder.o: DECODER_FLAGS := -idirafter $(KERNEL_TREE)/arch/arm64/include
endef
$(foreach flavour,$(FLAVOURS),$(eval $(call flavour_rules,$(flavour))))

# Only the unwinder's own branches guide the fuzzer. It is timed as the kernel builds it.
$(OUTPUT)/fuzz/%.o: UNWINDER_FLAGS := -fsanitize=fuzzer-no-link
$(OUTPUT)/own/%.o: UNWINDER_FLAGS := -mgeneral-regs-only -fno-strict-overflow -fno-PIE

# Every header that the unwinder names is empty, but for its own.
$(OUTPUT)/include/stamp: $(X86_TOOLS)/lib/insn.c $(KERNEL_TREE)/arch/arm64/include/asm/insn.h \
			 $(PORTABLE) $(ABIS) $(HEADERS) \
			 $(wildcard $(UNWINDER)/*.h $(UNWINDER)/*/*.h $(TOP)/arch/*/kernel/*.h)
	@mkdir -p $(@D)/linux $(@D)/asm $(@D)/linux/sched
	@for name in $$(sed -n 's/^#include <\(.*\)>.*/\1/p' $^ | sort -u); do \
		test -e $(@D)/$$name || touch $(@D)/$$name; \
	done
	@ln -sf $(abspath $(HEADERS)) $(@D)/linux/
	@touch $@

$(OUTPUT)/include/inat-tables.c: $(X86_TOOLS)/tools/gen-insn-attr-x86.awk \
				 $(X86_TOOLS)/lib/x86-opcode-map.txt | $(OUTPUT)/include/stamp
	awk -f $^ >$@

$(TESTS): $(OUTPUT)/%: $(call objects,checked,$(WRITER) $(LINUX_DECODER) load.c unit/process.c \
					    unit/%.c)
	$(checked) $^ -o $@
$(OUTPUT)/race: $(call objects,threads,$(WRITER) load.c race.c)
	$(threads) $^ -pthread -o $@
$(OUTPUT)/compare_libdw: $(call objects,plain,$(WRITER) $(LINUX_DECODER) load.c \
					     $(wildcard compare*.c))
	$(plain) $^ -ldw -lelf -o $@
$(OUTPUT)/benchmark: $(call objects,own,$(wildcard bench*.c))
	$(own) -no-pie $^ -ldl -pthread -o $@
$(OUTPUT)/fuzz_seeds: $(call objects,fuzz,$(WRITER) fuzz_seeds.c)
	$(fuzz) $^ -o $@
$(OUTPUT)/fuzzer: $(call objects,fuzz,$(WRITER) fuzz.c)
	$(fuzz) $(LINK_FUZZER) $^ -o $@
$(OUTPUT)/fuzzer_coverage: $(call objects,coverage,$(WRITER) fuzz.c)
	$(coverage) $(LINK_FUZZER) $^ -o $@

# It is never run. Debian's MIPS binaries have no tables, so any program will do that has.
$(OUTPUT)/mips64el_program: $(call objects,mips,$(WRITER) fuzz_seeds.c)
	$(mips) $^ -o $@

$(OUTPUT)/seeds: $(OUTPUT)/fuzz_seeds
	rm -rf $@ && mkdir $@ && cd $@ && ../fuzz_seeds

test: $(TESTS) $(OUTPUT)/race $(OUTPUT)/compare_libdw
	status=0; for test in $^; do $$test || status=1; done; exit $$status

bench: $(OUTPUT)/benchmark
	$<

# New inputs go to CORPUS, and one that fails goes beside it.
CORPUS ?= $(OUTPUT)/corpus
fuzz: $(OUTPUT)/fuzzer $(OUTPUT)/seeds
	@mkdir -p $(CORPUS)
	$< -max_len=6144 -timeout=120 -artifact_prefix=$(CORPUS)- $(FUZZ_FLAGS) \
		$(CORPUS) $(OUTPUT)/seeds

# Only the unwinder's own lines count, and not the tests'.
coverage: $(OUTPUT)/fuzzer_coverage $(OUTPUT)/seeds
	LLVM_PROFILE_FILE=$<.profraw $< -runs=0 $(CORPUS) $(OUTPUT)/seeds 2>$<.log
	llvm-profdata merge $<.profraw -o $<.profdata
	llvm-cov report $< -instr-profile=$<.profdata \
		-ignore-filename-regex='testing/eh_frame/[^/]*$$|/selftests/'

clean:
	rm -rf $(addprefix $(OUTPUT)/,$(FLAVOURS) include seeds *_test compare_libdw benchmark \
		race mips64el_program fuzz_seeds fuzzer fuzzer_coverage*)

.PHONY: all tests test bench fuzz coverage clean
.DELETE_ON_ERROR:

-include $(shell find $(OUTPUT) -name '*.d' 2>/dev/null)
