// SPDX-License-Identifier: GPL-2.0

// Package marker switches the judge's stepping off and on.
package marker

// Toggle sends SIGWINCH to its thread. Unlike the system calls of the standard
// library it has a frame, so the stack at the marker leaves out no caller.
func Toggle()
