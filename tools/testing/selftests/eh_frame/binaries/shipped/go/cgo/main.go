// SPDX-License-Identifier: GPL-2.0

// Samples a stack on which Go code, with only frame pointers, calls C code,
// with only tables. Given "again", the C code calls Go, and that C again.
// Go's own traceback and C's shadow stack say what the stack must hold.
// Given "stepped", it has the judge step a call of C instead.
package main

// #cgo CFLAGS: -O2 -fomit-frame-pointer -I../../../..
// #include <stdio.h>
// #include "sample.h"
import "C"

import (
	"os"
	"runtime"
	"strings"

	"shipped/marker"
)

// The return addresses into this package's functions, and the stack's root.
func goCallers() (callers []uintptr) {
	var all [64]uintptr

	count := runtime.Callers(3, all[:])
	for _, address := range all[:count-1] {
		if strings.HasPrefix(runtime.FuncForPC(address-1).Name(), "main.") {
			callers = append(callers, address)
		}
	}
	return append(callers, all[count-1])
}

func sample() {
	var want C.struct_chain

	for _, address := range goCallers() {
		C.chain_add(&want, C.uint64_t(address))
	}
	if !C.check_stack(&want) {
		os.Exit(1)
	}
}

func descend(depth int, then func()) {
	if depth == 0 {
		then()
	} else {
		descend(depth-1, then)
	}
}

//export back_in_go
func back_in_go() {
	descend(3, sample)
}

func stepped() {
	marker.Toggle()
	marker.CallC(C.work_in_c)
	marker.Toggle()
	os.Exit(0)
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "stepped" {
		go stepped()
		select {}
	}
	runtime.LockOSThread()
	if len(os.Args) > 1 {
		descend(3, func() { C.call_go() })
	} else {
		descend(3, sample)
	}
	C.fflush(nil)
}
