// SPDX-License-Identifier: GPL-2.0
package main

import (
	"os"
	"sort"
	"strconv"
)

//go:noinline
func inner(count int) int {
	names := map[int]string{}
	var list []string
	for i := 0; i < count; i++ {
		names[i*31] = strconv.Itoa(i)
		list = append(list, names[i*31])
	}
	sort.Strings(list)
	return len(names) + foreign(count)
}

//go:noinline
func middle(count int) int {
	return inner(count) + 1
}

//go:noinline
func outer(count int) int {
	return middle(count) + 1
}

func main() {
	os.Stdout.WriteString("ready\n")
	for {
		outer(500)
	}
}
