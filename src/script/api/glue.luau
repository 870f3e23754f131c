local function checked(fault, ...)
	if fault then
		error(fault, 0)
	end
	return ...
end

return {
	-- `native` returns an error's text, or else nil and its values.
	raising = function(native)
		return function(...)
			return checked(native(...))
		end
	end,
	members = function(getters, methods)
		return function(own, key)
			local get = getters[key]
			return if get then get(own) else methods[key]
		end
	end,
}
