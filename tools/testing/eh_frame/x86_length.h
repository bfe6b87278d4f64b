/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EH_FRAME_X86_LENGTH_H
#define EH_FRAME_X86_LENGTH_H

struct eh_abi;

/* Does our decoder know the instruction in @size bytes, and give it another length than Linux's? */
bool x86_length_differs(const struct eh_abi *abi, const u8 *code, unsigned int size);

#endif /* EH_FRAME_X86_LENGTH_H */
