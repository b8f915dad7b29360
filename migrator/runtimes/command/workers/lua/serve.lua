-- Answers the verifier's requests. An engine may add to that with `enter(start)` and `extend(ctx)`.

local failures, games, wire, world = need("lua/failures"), need("lua/games"), need("lua/wire"), need("lua/world")
local dice, reading = need("lua/dice"), need("lua/reading")

local engine, start, adapter, game, tracer
local actions, readers = {}, {}

function actions.start(request)
  start = request
  world.enter(request)
  if request.max_caught_exceptions then tracer = need("lua/tracing")(request.max_caught_exceptions) end
  local port_check = os.getenv("MIGRATOR_PORT_CHECK")
  if port_check then need("lua/network")(wire.decode(port_check)) end
  local folders = { ".", "src", request.adapter:match("^(.*)/") or ".", unpack(request.path) }
  for index = #folders, 1, -1 do
    package.path = folders[index] .. "/?.lua;" .. folders[index] .. "/?/init.lua;" .. package.path
  end
  _G.arg = { [0] = request.adapter }
  if engine.enter then engine.enter(request) else reading.begin(request) end
  adapter = need("lua/source")(request.adapter, request.adapter)()
  if type(adapter) ~= "table" then
    error(request.adapter .. " must end by returning a table of its functions", 0)
  end
  local names = {}
  for name, value in next, adapter do
    if type(name) == "string" and type(value) == "function" then names[#names + 1] = name end
  end
  table.sort(names)
  return wire.encode(names, 1, 0)
end

readers["<inspect>"] = function() return wire.encode(need("lua/inspection")(game, start.limits.values), math.huge, 1) end
readers["<tables>"] = function() return wire.encode(need("lua/tables")(game, start.limits.names), 2, 1) end

local function context(request)
  local ctx = { dir = start.dir, seed = start.ctx_seed, revision = request.revision or start.revision }
  function ctx.advance(first, second) world.now = world.now + (second or first) end
  if engine.extend then engine.extend(ctx) end
  return ctx
end

function actions.call(request)
  if readers[request.name] then return readers[request.name]() end
  local functions = request.name == "<construct>" and { [request.name] = games.construct } or adapter
  if not functions[request.name] then error("the adapter has no function `" .. request.name .. "`", 0) end
  local ctx, read = context(request), false
  local function lend_game(_, key)
    if key ~= "game" then return nil end
    read = true
    return game
  end
  if request.plays_on then setmetatable(ctx, { __index = lend_game }) end
  local given, arguments = { game = game, value = request.value, ctx = ctx }, {}
  for index, name in ipairs(request.args) do arguments[index] = given[name] end
  dice.reseed(request.seed)
  local result = functions[request.name](unpack(arguments, 1, #request.args))
  if request.result == "value" then
    return wire.encode(result, start.max_depth, request.name == "catalog" and 3 or 2)
  end
  if request.plays_on and result == nil then result = game end
  local same = rawequal(result, game)
  if request.result == "game" or request.may_return_game and games.is_next(result, game) then game = result end
  -- A file that the game never closed is written out when it is collected.
  collectgarbage()
  return request.plays_on and wire.encode({ read = read, same = same }, 1, 1) or "null"
end

local function answer(request)
  local before = request.clock or world.now
  world.was_read = false
  local worked, result = failures.try(function() return actions[request["do"]](request) end)
  local failure = failures.certain or not worked and result
  local ending = tracer and ',"caught_exceptions":' .. tracer.take_caught_exceptions() .. "}\n" or "}\n"
  if failure then
    failure = type(failure) == "table" and failure or { kind = "limit", message = tostring(failure) }
    return '{"error":' .. wire.encode(failure, 1, 1) .. ending
  end
  local advanced = wire.encode(world.now - before)
  return '{"value":' .. result .. ',"advanced":' .. advanced .. ',"read_clock":' .. tostring(world.was_read) .. ending
end

return function(chosen)
  engine = chosen
  local answers = assert(io.open(os.getenv("MIGRATOR_ANSWERS"), "ab"))
  for line in io.stdin:lines() do
    answers:write(answer(wire.decode(line)))
    answers:flush()
  end
  os.exit(0)
end
