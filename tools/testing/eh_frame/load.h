/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EH_FRAME_LOAD_H
#define EH_FRAME_LOAD_H

/**
 * load_elf() - map an ELF file into the fake address space, as ld.so would
 * @file: its bytes, which are mapped in place, in whole pages
 * @size: how many
 * @ino: its inode number, or 0 to load an anonymous copy
 * @bias: what to add to its addresses
 */
void load_elf(u8 *file, size_t size, u64 ino, u64 bias);

#endif /* EH_FRAME_LOAD_H */
