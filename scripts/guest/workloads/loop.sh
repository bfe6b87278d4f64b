#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# usage: loop.sh COUNT
#
# Processes that each live for a sample or two.

for _ in $(seq "$1"); do
	# shellcheck disable=SC2012 # the names are not used
	ls /usr/lib | sort
done
