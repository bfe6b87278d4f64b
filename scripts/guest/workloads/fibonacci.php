<?php
// SPDX-License-Identifier: GPL-2.0
function fibonacci($n)
{
	return $n < 2 ? strlen(md5((string)$n)) : fibonacci($n - 1) + fibonacci($n - 2);
}

echo fibonacci(26), "\n";
