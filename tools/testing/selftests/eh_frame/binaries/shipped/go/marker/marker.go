// SPDX-License-Identifier: GPL-2.0

// Package marker has what the Go programs that are stepped need in assembly.
package marker

import "unsafe"

// Toggle sends the judge's SIGWINCH. Unlike the system calls of the standard
// library it has a frame, so the stack at the marker leaves out no caller.
func Toggle()

// OnSystemStack runs a function on the thread's own stack, as the runtime does
// for much of its work.
func OnSystemStack(function func())

// CallC is the part of a cgo call that switches stacks. The rest involves the
// scheduler, which would take over a thread as slow as a stepped one.
func CallC(function unsafe.Pointer)
