/* SPDX-License-Identifier: GPL-2.0 */
/* libgcc's functions for generated code, which no installed header declares. */
#ifndef TOOLS_UNWIND_LIBGCC_H
#define TOOLS_UNWIND_LIBGCC_H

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

#endif
