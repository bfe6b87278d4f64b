-- SPDX-License-Identifier: GPL-2.0
-- So many values are live that the compiled code needs the frame pointer's register too.
SELECT sum(a * b % 7 + (a + b) / 3), max(a # b), min(a - b), avg(a::numeric * b), sum(length(a::text || b)), count(*) FILTER (WHERE a % 3 = b % 5) FROM generate_series(1, 100000) a, generate_series(1, 400) b WHERE a + b > 9
