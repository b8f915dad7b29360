local function fail(key)
  error(key)
end

local Mine = {}
function Mine.new() return setmetatable({ coins = 0 }, Mine) end

return { fail = fail, Mine = Mine, Receipt = {} }
