// SPDX-License-Identifier: GPL-2.0
// Optimized JavaScript, called from node's C++ and calling V8's. Run it with
// --allow-natives-syntax. The judge's marker is SIGWINCH.
'use strict';

function inner(n) {
	return JSON.stringify(n).length + Math.sin(n);
}

function outer(depth) {
	return depth ? outer(depth - 1) + inner(depth) : 0;
}

function stepped(signal) {
	process._kill(process.pid, signal);
	const result = outer(6);
	process._kill(process.pid, signal);
	return result;
}

%NeverOptimizeFunction(stepped);
%PrepareFunctionForOptimization(outer);
%PrepareFunctionForOptimization(inner);
stepped(0);
stepped(0);
%OptimizeFunctionOnNextCall(inner);
%OptimizeFunctionOnNextCall(outer);
stepped(0);
if (!%ActiveTierIsTurbofan(outer))
	throw new Error('nothing was compiled');
stepped(require('os').constants.signals.SIGWINCH);
