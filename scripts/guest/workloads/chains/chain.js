// SPDX-License-Identifier: GPL-2.0
'use strict';

function inner(count) {
	const map = new Map();

	for (let i = 0; i < count; i++)
		map.set(`key${i}`, [i, i / 2].concat(count));
	return JSON.stringify([...map.keys()].sort()).length;
}

function middle(count) {
	return inner(count) + 1;
}

function outer(count) {
	return middle(count) + 1;
}

require('fs').writeSync(1, 'ready\n');
for (;;)
	outer(200);
