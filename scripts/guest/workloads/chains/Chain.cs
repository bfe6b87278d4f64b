// SPDX-License-Identifier: GPL-2.0
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Chain {
	[MethodImpl(MethodImplOptions.NoInlining)]
	static int Inner(int count)
	{
		var map = new Dictionary<int, string>();

		for (int i = 0; i < count; i++)
			map[i * 31] = i.ToString();
		return map.Count;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static int Middle(int count)
	{
		return Inner(count) + 1;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static int Outer(int count)
	{
		return Middle(count) + 1;
	}

	static void Main()
	{
		Outer(500);
		Console.WriteLine("ready");
		for (;;)
			Outer(500);
	}
}
