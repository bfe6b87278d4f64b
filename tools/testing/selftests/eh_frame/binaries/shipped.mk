# SPDX-License-Identifier: GPL-2.0
# Binaries as people ship them.
#
# MUSL_ROOT	a folder with musl's development files for ABI under usr/

MUSL_ROOT ?= /

TEST_GEN_PROGS += shipped_tables_test shipped_stubs_test shipped_runtimes_test shipped_odd_test

$(OUTPUT)/shipped_%_test: binaries/shipped/%.sh $(OUTPUT)/bin/common.sh $(OUTPUT)/bin/jit.js
	$(Q)install $< $@

$(OUTPUT)/bin/common.sh $(OUTPUT)/bin/jit.js: $(OUTPUT)/bin/%: binaries/shipped/%
	$(Q)install -D -m 644 $< $@

shipped_headers := $(wildcard binaries/shipped/*.h) judge/litter.h judge/marker.h binaries/lifecycle/relay.h

# $(call part,ABI,NAME,SOURCE,FLAGS) compiles once what is linked many times.
part = $(call target,$1,part-$2.o,$3 $(shipped_headers),-g0 -c -fPIC $4)

# $(call ship,ABI,NAME,PARTS,FLAGS[,TOOL]) links them. A cross gcc finds only the
# linkers of binutils, so lld and mold are run by clang.
ship = $(call target,$1,$2,$(3:%=$(OUTPUT)/bin/$1/part-%.o),$4, \
	$(if $(findstring =lld,$4)$(findstring =mold,$4),clang,gcc))

library := -shared -nostdlib -Wl,-e,work
no_header := -Wl,--no-eh-frame-hdr
# Both go below the search table: lld 14 missorts one that has code on both sides.
far_text := -Wl,--section-start=.text=0x400000,--section-start=.far_text=0x800000
pages_64k := -Wl,-z,max-page-size=65536
base_bfd := -Wl,-Ttext-segment=0x10000000
base_lld := -fuse-ld=lld -Wl,--image-base=0x10000000
bind_now := -Wl,-z,now

# PLT entries that start with a landing pad.
guard_x86 = -Wl,-z,$(if $(filter lld,$1),force-ibt,ibtplt)
guarded_plt_x86_64 = $(guard_x86)
guarded_plt_i386 = $(guard_x86)
guarded_plt_arm64 = -Wl,-z,force-bti
# The linker warns of each object, libc's too, that was not built for them.
quiet := 2>/dev/null

define shipped_programs
$(call part,$1,program,binaries/shipped/program.c)
$(call part,$1,work,binaries/shipped/work.c,-fno-stack-protector)
$(call part,$1,spread,binaries/shipped/work.c,-fno-stack-protector -falign-functions=4096)
$(call part,$1,renamed,binaries/shipped/work.c,-Dwork=real_work)
$(call part,$1,empty-fde,binaries/shipped/empty_fde.S)
$(call part,$1,fdes-2000,binaries/shipped/filler.S,-DCOUNT=2000)
$(call part,$1,fdes-50000,binaries/shipped/filler.S,-DCOUNT=50000)
$(call part,$1,before,binaries/shipped/huge.S)
$(call part,$1,after,binaries/shipped/huge.S)
$(call part,$1,plt,binaries/shipped/plt.c)
$(call part,$1,roots,binaries/shipped/roots.c)
$(call part,$1,indexed,binaries/shipped/indexed.c)
$(call part,$1,sample,binaries/lifecycle/sample.c)
$(call part,$1,relay,binaries/lifecycle/relay.c,-DFRAME_SIZE=64)

$(call target,$1,stage,$(addprefix binaries/shipped/,stage.c edit.c mapping.c) $(shipped_headers))
$(call target,$1,loader,binaries/shipped/loader.c $(shipped_headers),$(bind_now))
$(call target,$1,bignum,binaries/shipped/bignum.c $(shipped_headers))

$(call ship,$1,work-pie,program work,-pie)
$(call ship,$1,work-no-pie,program work,-no-pie)
$(call ship,$1,work-no-header,program work,$(no_header))
$(call ship,$1,work-base,program work,-no-pie $(base_bfd))
$(call ship,$1,work-static,program work,-static)
$(call ship,$1,work-static-gold,program work,-static -fuse-ld=gold $(no_header))
$(call ship,$1,work-static-lld,program work,-static -fuse-ld=lld $(no_header))
$(call ship,$1,work-static-mold,program work,-static -fuse-ld=mold $(no_header))
$(call ship,$1,work-static-large,fdes-50000 program work,-static)
$(call ship,$1,work-static-empty-fde,program empty-fde renamed,-static -fuse-ld=lld $(no_header))
$(foreach linker,lld mold,
	$(call ship,$1,work-empty-fde-$(linker),program empty-fde renamed,-fuse-ld=$(linker)))

$(call ship,$1,work.so,work,$(library))
$(call ship,$1,work-lld.so,work,$(library) -fuse-ld=lld)
$(call ship,$1,work-no-header.so,work,$(library) $(no_header))
$(call ship,$1,work-segments.so,work,$(library) $(far_text))
$(call ship,$1,work-segments-lld.so,work,$(library) $(far_text) -fuse-ld=lld)
$(call ship,$1,work-spread.so,fdes-2000 spread,$(library))
$(call ship,$1,work-base.so,work,$(library) $(base_bfd))
$(call ship,$1,work-base-lld.so,work,$(library) $(base_lld))
$(call ship,$1,work-huge.so,before work after,$(library))
$(foreach linker,bfd lld mold,
	$(call ship,$1,work-64k-$(linker).so,work,$(library) $(pages_64k) -fuse-ld=$(linker)))

$(foreach linker,bfd gold lld mold,
	$(call ship,$1,plt-$(linker),plt,-fuse-ld=$(linker))
	$(call ship,$1,plt-$(linker)-no-pie,plt,-fuse-ld=$(linker) -no-pie)
	$(call ship,$1,plt-$(linker)-now,plt,-fuse-ld=$(linker) $(bind_now))
	$(call ship,$1,plt-$(linker)-static,plt,-fuse-ld=$(linker) -static))
$(foreach linker,bfd lld,
	$(call ship,$1,plt-$(linker)-guarded,plt,-fuse-ld=$(linker) -no-pie \
		$(call guarded_plt_$1,$(linker)) $(quiet)))

$(call ship,$1,roots,roots work,-pthread $(bind_now))
$(call ship,$1,roots-static,roots work,-pthread -static)

$(call target,$1,indexed,$(patsubst %,$(OUTPUT)/bin/$1/part-%.o,indexed sample relay) \
	$(call lib,$1),-static)
$(call target,$1,indexed-large,$(patsubst %,$(OUTPUT)/bin/$1/part-%.o,fdes-50000 indexed \
	sample relay) $(call lib,$1),-static)
endef
$(foreach abi,$(ABIS),$(eval $(call shipped_programs,$(abi))))

include binaries/odd/build.mk

# A long run path and one more library make patchelf add a segment.
ifneq ($(shell command -v patchelf),)
all: $(foreach abi,$(ABIS),$(addprefix $(OUTPUT)/bin/$(abi)/, \
	work-pie.patched work-no-pie.patched work.so.patched))

$(OUTPUT)/bin/%.patched: $(OUTPUT)/bin/%
	$(call msg,PATCHELF,,$@)
	$(Q)test ! -e $< || patchelf --set-rpath /$(shell printf %0200d 0) \
		--add-needed libm.so.6 --output $@ $<
endif

musl_triple := $(subst gnu,musl,$(triple_$(ABI)))
musl_lib := $(MUSL_ROOT)/usr/lib/$(musl_triple)
musl_loader := -Wl,-dynamic-linker,/lib/ld-musl-$(firstword $(subst -, ,$(musl_triple))).so.1

# $(call musl,NAME,START_FILE,FLAGS), as musl-gcc would link it
musl = $(call target,$(ABI),$1,binaries/shipped/libc_user.c binaries/shipped/work.c $(shipped_headers), \
	-nostdinc -isystem $(MUSL_ROOT)/usr/include/$(musl_triple) -nostdlib $3 \
	$(addprefix $(musl_lib)/,$2 crti.o) -L$(musl_lib) -lc -lgcc $(musl_lib)/crtn.o)

ifneq ($(wildcard $(musl_lib)/crt1.o),)
$(call musl,musl,Scrt1.o,-pie $(musl_loader))
$(call musl,musl-static,crt1.o,-static)
endif

# Go keeps no frame pointers on i386.
goarch_x86_64 := amd64
goarch_arm64 := arm64

ifneq ($(shell command -v go),)
all: $(addprefix $(OUTPUT)/bin/$(ABI)/go-,pure cgo scheduler)

# Nothing is inlined, so that Go's traceback holds only real frames.
$(OUTPUT)/bin/$(ABI)/go-%: $(wildcard binaries/shipped/go/*/*) $(call lib,$(ABI))
	$(call msg,GO,$(ABI),$@)
	$(Q)$(RM) $@
	$(Q)cd binaries/shipped/go && GOARCH=$(goarch_$(ABI)) GOCACHE=$(OUTPUT)/obj/go GOFLAGS= \
		CGO_ENABLED=$(if $(filter cgo,$*),1,0) CC=$(call compiler,$(ABI),gcc) \
		CGO_LDFLAGS=$(call lib,$(ABI)) go build -buildvcs=false -gcflags=-l -o $@ ./$*

# Each function, and one that it calls.
all: $(OUTPUT)/bin/$(ABI)/go-scheduler.calls
$(OUTPUT)/bin/$(ABI)/go-%.calls: $(OUTPUT)/bin/$(ABI)/go-%
	$(Q)GOCACHE=$(OUTPUT)/obj/go go tool objdump $< | sed 's/(SB)//' | \
		awk '$$1 == "TEXT" { name = $$2 } $$4 == "CALL" { print name, $$5 }' >$@
endif
