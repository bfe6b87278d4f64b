# SPDX-License-Identifier: GPL-2.0

# These also build in user space: see tools/testing/eh_frame.
portable := cache.o cfi.o cursor.o elf.o expr.o frame_pointer.o index.o lookup.o
portable += object.o reader.o record.o row.o run.o section.o step.o stub.o
portable += table.o walk.o

obj-y := $(portable) control.o mapping.o pagecache.o task.o
obj-$(CONFIG_UPROBES) += uprobes.o
