// SPDX-License-Identifier: GPL-2.0

package main

// #cgo CFLAGS: -O2 -fomit-frame-pointer -fasynchronous-unwind-tables
// #include "../work.h"
// void go_back(void);
// void c_back(void);
import "C"

import "os"

// Calls C code that has only tables. Given an argument, that calls Go again.
//
//go:noinline
func innermost() int {
	if len(os.Args) > 1 {
		C.work((*[0]byte)(C.go_back))
	} else {
		C.work((*[0]byte)(C.c_back))
	}
	return 0
}

//export go_back
func go_back() {
	sink++
}
