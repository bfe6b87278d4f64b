/* SPDX-License-Identifier: GPL-2.0 */
CREATE TABLE item(id INTEGER PRIMARY KEY, kind INTEGER, name TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
INSERT INTO item SELECT i, i * 7919 % 5003, printf('item %x', i * 2654435761) FROM n;
CREATE INDEX by_kind ON item(kind, name);
SELECT count(*), max(b.name) FROM item a JOIN item b ON a.kind = b.kind AND a.name < b.name;
