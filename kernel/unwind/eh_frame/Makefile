# SPDX-License-Identifier: GPL-2.0

# Each folder is a layer, and uses only those that are listed before it. The files in these
# four lists also build in user space: see tools/testing/eh_frame.
core := memory/reader.o memory/cursor.o
core += image/elf.o image/image.o image/section.o
core += sources/encoding.o sources/fde.o sources/cfi.o sources/table.o sources/index.o
core += sources/stub.o sources/wrong_rows.o sources/source.o
core += cache/view.o
core += step/step.o step/expr.o
core += walk/lookup.o walk/history.o walk/frame_pointer.o walk/lost_sp.o walk/believe.o
core += walk/unchecked.o walk/walk.o

cache := memory/pages.o sources/checkpoint.o sources/fold.o cache/pack.o cache/rows.o
cache += cache/cache.o cache/recent.o step/fast.o walk/fast.o walk/fetch.o

sframe := sources/sframe.o

analysis := sources/effects.o sources/paths.o sources/callee.o sources/prologue.o
analysis += sources/analysis.o sources/late_rows.o walk/backlog.o walk/scan.o walk/untabled.o

obj-y := $(core) memory/mapping.o entry/task.o entry/deferred.o entry/control.o entry/main.o
obj-$(CONFIG_UNWIND_USER_UPROBES) += walk/uprobes.o
obj-$(CONFIG_UNWIND_USER_NOWAIT) += memory/nowait.o memory/file.o
obj-$(CONFIG_UNWIND_USER_CACHE) += $(cache) cache/watch.o entry/fetch.o
obj-$(CONFIG_UNWIND_USER_IMMEDIATE) += entry/immediate.o
obj-$(CONFIG_UNWIND_USER_SFRAME) += $(sframe)
obj-$(CONFIG_UNWIND_USER_ANALYSIS) += $(analysis)
obj-$(CONFIG_UNWIND_USER_REGISTRY) += memory/registry.o sources/registered.o entry/prctl.o
obj-$(CONFIG_UNWIND_USER_REMOTE) += entry/remote.o
