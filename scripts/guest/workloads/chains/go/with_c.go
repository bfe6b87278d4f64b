// SPDX-License-Identifier: GPL-2.0

//go:build cgo

package main

/*
#include <stdio.h>

__attribute__((noinline)) int in_c(int count)
{
	char text[32];
	int sum = 0;

	while (count--)
		sum += snprintf(text, sizeof(text), "%d", count);
	return sum;
}
*/
import "C"

func foreign(count int) int {
	return int(C.in_c(C.int(count)))
}
