# SPDX-License-Identifier: GPL-2.0

# These also build in user space: see tools/testing/eh_frame.
obj-y := cache.o cfi.o cursor.o elf.o expr.o frame_pointer.o index.o lookup.o
obj-y += object.o reader.o record.o row.o run.o section.o step.o stub.o table.o
obj-y += walk.o

obj-y += control.o mapping.o task.o
obj-$(CONFIG_UPROBES) += uprobes.o
