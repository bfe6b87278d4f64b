-- SPDX-License-Identifier: GPL-2.0
local count = 0
for _ = 1, 60 do
	local crossed = {}
	for i = 2, 100000 do
		if not crossed[i] then
			count = count + #tostring(i)
			for j = 2 * i, 100000, i do
				crossed[j] = true
			end
		end
	end
end
print(count)
