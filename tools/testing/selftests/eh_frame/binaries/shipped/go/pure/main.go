// SPDX-License-Identifier: GPL-2.0

// Go code keeps frame pointers and has no .eh_frame. The functions that are
// stepped have no stack check: stepping is so slow that each check would yield
// to the scheduler, for ever.
package main

import (
	"os"

	"shipped/marker"
)

var sink int

//go:nosplit
//go:noinline
func frameless(n int) int {
	return n*3 + 1
}

//go:nosplit
//go:noinline
func inner(n int) int {
	var numbers [16]int

	for i := range numbers {
		numbers[i] = i * n
	}
	return frameless(n) + numbers[n%len(numbers)]
}

//go:nosplit
//go:noinline
func outer() {
	for i := 0; i < 8; i++ {
		sink += inner(i)
	}
}

// Given an argument, the work is done on the system stack.
func stepped() {
	marker.Toggle()
	if len(os.Args) > 1 {
		marker.OnSystemStack(outer)
	} else {
		outer()
	}
	marker.Toggle()
	os.Exit(0)
}

// A new goroutine, as the first one's stack has been moved: on arm64, Go before
// 1.21 then leaves stale frame pointers in it.
func main() {
	go stepped()
	select {}
}
