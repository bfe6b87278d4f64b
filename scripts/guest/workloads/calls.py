# SPDX-License-Identifier: GPL-2.0
def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


print(sum(fibonacci(12) for _ in range(2500)))
