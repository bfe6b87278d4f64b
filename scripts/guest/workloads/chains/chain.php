<?php
// SPDX-License-Identifier: GPL-2.0
function inner($count)
{
	$sum = 0;
	$digests = [];
	for ($i = 0; $i < $count; $i++) {
		$sum += ($i * 31) % 7;
		if ($i % 50 == 0)
			$digests[] = md5("$i");
	}
	return $sum;
}

function middle($count)
{
	return inner($count) + 1;
}

function outer($count)
{
	return middle($count) + 1;
}

echo "ready\n";
for (;;)
	outer(5000);
