-- SPDX-License-Identifier: GPL-2.0
local words = {}
for i = 1, 60000 do
	words[i] = string.format("%x item", i * 2654435761 % 1000003):gsub("%a+", string.upper)
end
table.sort(words, function(a, b) return #a < #b or #a == #b and a < b end)
print(words[#words])
