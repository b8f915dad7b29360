-- Where the kernel does not watch the game's connections, has the verifier's command judge those of LuaSocket.

local popen, concat = io.popen, table.concat
local WINDOWS = package.config:sub(1, 1) == "\\"
local LOOPBACK = { "^localhost$", "^127%.%d+%.%d+%.%d+$", "^0%.0%.0%.0$", "^::1?$" }
-- Each class, with the methods that take a host and a port, and where among the arguments.
local TCP, UDP = { connect = 2, setpeername = 2 }, { setpeername = 2, sendto = 3 }
local CLASSES = { ["tcp{master}"] = TCP, ["tcp{client}"] = TCP, ["udp{unconnected}"] = UDP, ["udp{connected}"] = UDP }

local function is_loopback(host)
  for _, pattern in ipairs(LOOPBACK) do
    if host:find(pattern) then return true end
  end
end

return function(check)
  local command, allowed = '"' .. concat(check, '" "') .. '" ', {}

  local function refusal(protocol, host, port)
    if not tonumber(port) then return end
    if not is_loopback(tostring(host)) then return "migrator gives a game no network but loopback" end
    local target = ("%s %d"):format(protocol, tonumber(port))
    if allowed[target] then return end
    local asked = popen(WINDOWS and '"' .. command .. target .. '"' or command .. target)
    local answer = asked:read("*a")
    -- Lua 5.1 does not tell the exit status.
    allowed[target] = asked:close() and answer == ""
    return not allowed[target] and answer
  end

  local function guard(owner, name, protocol, place)
    local real = owner[name]
    owner[name] = real and function(...)
      local problem = refusal(protocol, select(place, ...))
      if problem then return nil, problem end
      return real(...)
    end
  end

  local guarded = false
  function _G.require(name)
    local module, place = require(name)
    if name == "socket.core" and not guarded then
      guarded = true
      guard(module, "connect", "tcp", 1)
      for class, methods in pairs(CLASSES) do
        for method, at in pairs(methods) do guard(debug.getregistry()[class].__index, method, class:sub(1, 3), at) end
      end
    end
    if place == nil then return module end
    return module, place
  end
end
