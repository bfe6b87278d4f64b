-- SPDX-License-Identifier: GPL-2.0
local function sieve(limit)
	local crossed, digits = {}, 0
	for i = 2, limit do
		if not crossed[i] then
			digits = digits + #tostring(i)
			for j = 2 * i, limit, i do
				crossed[j] = true
			end
		end
	end
	return digits
end

print("ready")
io.flush()
while true do
	sieve(100000)
end
