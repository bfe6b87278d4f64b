/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_MM_INSPECT_H
#define _LINUX_MM_INSPECT_H

#include <linux/types.h>

struct file;
struct vm_area_struct;

int inspect_fault_in(unsigned long addr,
		     bool (*allow)(struct vm_area_struct *vma, const void *data), const void *data);
int inspect_read_file(struct file *file, loff_t pos, void *buf, size_t size, bool may_wait);

#endif /* _LINUX_MM_INSPECT_H */
