/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's short type names. tools/include does not suit every toolchain here. */
#ifndef EH_FRAME_LIB_BASE_H
#define EH_FRAME_LIB_BASE_H

#include <stdbool.h>
#include <stdint.h>

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;

#define ATTRIBUTE(...) __attribute__((__VA_ARGS__))

#endif
