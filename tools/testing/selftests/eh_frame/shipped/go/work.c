// SPDX-License-Identifier: GPL-2.0

//go:build cgo

#include "../work.c"

void c_back(void)
{
}
