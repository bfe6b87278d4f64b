-- SPDX-License-Identifier: GPL-2.0
SELECT sum(a * b % 7 + (a + b) / 3), max(a # b) FROM generate_series(1, 800) a, generate_series(1, 800) b WHERE a + b > 9
