# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
fibonacci()
{
	if (($1 < 2)); then
		sum=$((sum + $1))
	else
		fibonacci $(($1 - 1))
		fibonacci $(($1 - 2))
	fi
}

sum=0
fibonacci 17
echo "$sum"
