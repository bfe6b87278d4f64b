// SPDX-License-Identifier: GPL-2.0

//go:build !cgo

package main

import "sort"

var words = []string{"c", "a", "d", "b"}

//go:noinline
func innermost() int {
	return sort.SearchStrings(words, "b")
}
