/* SPDX-License-Identifier: GPL-2.0 */
/* The functions for generated code of libgcc and LLVM's libunwind, which no header declares. */
#ifndef TOOLS_UNWIND_UNWINDERS_H
#define TOOLS_UNWIND_UNWINDERS_H

#include <stdint.h>

void __register_frame(void *begin);
void __register_frame_info(const void *begin, void *object);
void __register_frame_info_bases(const void *begin, void *object, void *text, void *data);
void __register_frame_table(void *begin);
void __register_frame_info_table(void *begin, void *object);
void __register_frame_info_table_bases(void *begin, void *object, void *text, void *data);
void __deregister_frame(void *begin);
void *__deregister_frame_info(const void *begin);
void *__deregister_frame_info_bases(const void *begin);
const void *_Unwind_Find_FDE(const void *pc, void *bases);

/* Only LLVM's has these. */
void __unw_add_dynamic_eh_frame_section(uintptr_t section);
void __unw_remove_dynamic_eh_frame_section(uintptr_t section);

#endif
