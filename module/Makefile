# SPDX-License-Identifier: GPL-2.0
#
# Builds unwind_eh_frame.ko, for a kernel that has not been patched.
#
# KDIR	that kernel's headers; the default is the running kernel's
# O	where to build; the default is build, and the module is then copied here
# TARGETS	objects to compile in place of the module, such as module/hooks.o

release := $(or $(KERNELRELEASE),$(shell uname -r))
KDIR ?= /lib/modules/$(release)/build
needed := 64BIT MODULES PERF_EVENTS DYNAMIC_FTRACE FSNOTIFY

# kbuild must see neither of these, which mean other things to it.
folder := $(if $(O),$(O),build)
unexport O KERNELRELEASE
MAKEOVERRIDES := $(filter-out O=% KERNELRELEASE=%,$(MAKEOVERRIDES))
export KDIR folder

all: links
	$(MAKE) -C "$$KDIR" M="$$(realpath "$$folder")" $(or $(TARGETS),modules)
	$(if $(O),,cp build/unwind_eh_frame.ko .)

check:
	@test -f "$$KDIR/include/config/auto.conf" || { \
		echo "There are no kernel headers in $$KDIR. To install them:"; \
		echo "  sudo apt install linux-headers-$(release)	# Debian, Ubuntu"; \
		echo "  sudo dnf install kernel-devel-$(release)	# Fedora"; false; } >&2
	@grep -Eq '^CONFIG_(X86|ARM64|RISCV)=y' "$$KDIR/include/config/auto.conf" || \
		{ echo "The module is for x86-64, arm64 and riscv64 only."; false; } >&2
	@for option in $(needed); do \
		grep -q "^CONFIG_$$option=y" "$$KDIR/include/config/auto.conf" || \
			{ echo "The module needs a kernel with CONFIG_$$option."; exit 1; } >&2; \
	done
	@case $$(realpath -m "$$folder") in *[[:space:]:]*) \
		echo "kbuild cannot work in a path that has a space or a colon;" \
		     "name another folder, as in: make O=/tmp/module" >&2; false; \
	esac

# kbuild writes beside the sources, so it gets links to them. What another kernel has left goes.
links: check
	@set -e; mkdir -p "$$folder"; built=$$(realpath "$$folder"); kernel=$$(realpath "$$KDIR"); \
	if [ "$$kernel" != "$$(cat "$$built/kernel.name" 2>/dev/null)" ]; then \
		rm -rf "$$built/probes"; echo "$$kernel" >"$$built/kernel.name"; \
	fi; \
	cd ..; mkdir -p "$$built/module"; \
	cp -rsf -t "$$built" "$$PWD/kernel" "$$PWD/arch" "$$PWD/include" "$$PWD/mm" "$$PWD/module/Kbuild"; \
	cp -rsf -t "$$built/module" "$$PWD"/module/*.[ch] "$$PWD/module/compat"

clean:
	rm -rf build unwind_eh_frame.ko

.PHONY: all check links clean
