# SPDX-License-Identifier: GPL-2.0

# Each folder is a layer, and uses only those that are listed before it.
# The portable files also build in user space: see tools/testing/eh_frame.
portable := memory/reader.o memory/cursor.o
portable += memory/pool.o
portable += image/elf.o image/image.o
portable += image/section.o
portable += sources/encoding.o sources/record.o sources/cfi.o sources/table.o
portable += sources/checkpoint.o
portable += sources/index.o
portable += sources/stub.o
portable += sources/unindexed.o
portable += cache/pack.o cache/rows.o cache/map.o cache/cache.o cache/fill.o
portable += cache/shared.o
portable += step/step.o
portable += step/expr.o
portable += step/fast.o
portable += walk/lookup.o walk/walk.o walk/frame_pointer.o
portable += walk/history.o
portable += walk/fast.o
portable += walk/lost_sp.o
portable += walk/wrong_rows.o
portable += walk/unchecked.o
portable += walk/later_methods.o
portable += walk/caller.o
sframe += sources/sframe.o
analysis += sources/effects.o sources/paths.o sources/callee.o sources/analysis.o
analysis += walk/own_record.o walk/late_rows.o

obj-y := $(portable) memory/mapping.o entry/task.o
obj-y += entry/control.o
obj-y += cache/reclaim.o
obj-y += memory/registry.o entry/prctl.o
obj-$(CONFIG_PROC_FS) += entry/remote.o
obj-$(CONFIG_UNWIND_USER_SFRAME) += $(sframe)
obj-$(CONFIG_UNWIND_USER_ANALYSIS) += $(analysis)
obj-$(CONFIG_UPROBES) += walk/uprobes.o
obj-$(CONFIG_UNWIND_USER_NOWAIT) += memory/nowait.o
obj-$(CONFIG_UNWIND_USER_IMMEDIATE) += walk/immediate.o entry/immediate.o entry/fetch.o
