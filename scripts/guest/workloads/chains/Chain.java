// SPDX-License-Identifier: GPL-2.0
import java.util.HashMap;

public class Chain {
	static long sink;

	static long inner(int count) {
		HashMap<Integer, String> map = new HashMap<>();

		for (int i = 0; i < count; i++)
			map.put(i * 31, Integer.toString(i));
		return map.size();
	}

	static long middle(int count) {
		return inner(count) + 1;
	}

	static long outer(int count) {
		return middle(count) + 1;
	}

	public static void main(String[] args) {
		outer(500);
		System.out.println("ready");
		for (;;)
			sink += outer(500);
	}
}
