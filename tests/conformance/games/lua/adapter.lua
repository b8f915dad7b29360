local rules = require("game.rules")

local adapter = { NOT_A_FUNCTION = 1 }
local early = math.random()
-- at import

function adapter.echo(value) return value end
function adapter.pair(first, second) return { first, second } end
function adapter.context(ctx) return { dir = ctx.dir, seed = ctx.seed, revision = ctx.revision } end

function adapter.new() return setmetatable({ coins = 5 }, rules.Mine) end
function adapter.observe(game) return game end
function adapter.next_game(game) return setmetatable({ coins = game.coins + 1 }, rules.Mine) end
function adapter.receipt() return setmetatable({ coins = 50 }, rules.Receipt) end
function adapter.idle() end

function adapter.play_on(ctx)
  local game = ctx.game or setmetatable({ coins = 0 }, rules.Mine)
  game.coins = game.coins + 1
  return game
end

function adapter.now() return { os.time(), tonumber(os.date("%H")) } end
function adapter.wait(value, ctx) ctx.advance(value) end

function adapter.roll()
  local first = math.random()
  math.randomseed()
  return { first, math.random(2 ^ 30) }
end

function adapter.rolled_at_import() return early end

function adapter.store(value, ctx) io.open(ctx.dir .. "/slot", "w"):write(value) end

function adapter.stored(ctx)
  local file = io.open(ctx.dir .. "/slot")
  return file and file:read("*a") or ""
end

function adapter.count()
  Visits = (Visits or 0) + 1
  return Visits
end

function adapter.say(value) print(value) end

function adapter.flood()
  for _ = 1, 1500 do print(("x"):rep(1000) .. '\n{"value":1}') end
  return 2
end

function adapter.fail_in_game(value) rules.fail(value) end
function adapter.fail_in_adapter() return adapter.absent.coins end
function adapter.recurse() return 1 + adapter.recurse() end

function adapter.cycle()
  local hero = {}
  hero.pet = { owner = hero }
  return { hero = hero }
end

function adapter.nest(value) return value > 0 and { adapter.nest(value - 1) } or 0 end
function adapter.text_of(value) return ("x"):rep(value) end

function adapter.hoard()
  Hoarded = ("x"):rep(1024):rep(200 * 1024)
  adapter.hang()
end

function adapter.hang() while true do end end
function adapter.leave() os.exit(0) end
function adapter.crash() os.execute("kill -KILL $PPID") end

return adapter
