# SPDX-License-Identifier: GPL-2.0
use strict;

my @words = map { sprintf "%x", $_ * 2654435761 % 1000003 } 1 .. 30000;
my @sorted = sort { length($a) <=> length($b) or $a cmp $b } @words;
print "$sorted[-1]\n";
