// SPDX-License-Identifier: GPL-2.0

// Spends its time in the scheduler, on the system stack, for a second and a half.
package main

import (
	"runtime"
	"time"
)

func give() {
	runtime.Gosched()
}

func main() {
	// Each goroutine that ends lets other threads run, and sleep again.
	for start := time.Now(); time.Since(start) < 1500*time.Millisecond; {
		done := make(chan bool)
		go func() { done <- true }()
		<-done
		for i := 0; i < 100; i++ {
			give()
		}
	}
}
