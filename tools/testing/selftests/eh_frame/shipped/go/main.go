// SPDX-License-Identifier: GPL-2.0

// Go code keeps frame pointers and has no .eh_frame.
package main

import (
	"runtime"

	"shipped/marker"
)

var sink int

//go:noinline
func recurse(depth int) int {
	var numbers [16]int

	if depth == 0 {
		return innermost()
	}
	for i := range numbers {
		numbers[i] = i * depth
	}
	return recurse(depth-1) + numbers[depth%len(numbers)]
}

func main() {
	runtime.LockOSThread()
	// Once before, so that the stack does not grow and move while stepped.
	sink = recurse(8)
	marker.Toggle()
	sink = recurse(8)
	marker.Toggle()
}
