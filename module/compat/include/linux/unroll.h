/* SPDX-License-Identifier: GPL-2.0 */
/* Kernels that lack this header have none of it that compat.h does not supply. */
