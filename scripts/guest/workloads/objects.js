// SPDX-License-Identifier: GPL-2.0
'use strict';

function tree(depth) {
	if (!depth)
		return 'leaf 12.5 ab@example.org';
	return Object.fromEntries([0, 1, 2].map(i => [`key${i}`, [tree(depth - 1), i / 2]]));
}

for (let i = 0; i < 50; i++) {
	const text = JSON.stringify(tree(6)).replace(/(\w+)@(\w+)/g, '$2 at $1');
	JSON.parse(text);
	text.split(',').sort((a, b) => a.length - b.length);
}
