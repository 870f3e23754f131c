-- Luau cannot interrupt its own C functions. Most take time in proportion to their memory; these could take hours.
local sort, info = table.sort, debug.info

local function ascending(a, b)
	return a < b
end

function table.sort(list, less)
	if type(less) == "function" and info(less, "s") == "[C]" then
		return sort(list, function(a, b)
			return less(a, b)
		end)
	end
	return sort(list, if less == nil then ascending else less)
end

for _, name in { "find", "match", "gmatch", "gsub", "split" } do
	local search = string[name]
	string[name] = function(text, sought, ...)
		if type(text) == "string" and type(sought) == "string" and #text * (#sought - 64) > 2 ^ 32 then
			error(`string.{name}: this search could outlast the time limit; look for a shorter string`, 0)
		end
		return search(text, sought, ...)
	end
end
