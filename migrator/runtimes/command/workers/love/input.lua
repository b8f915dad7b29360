-- A keyboard and a mouse that the adapter works.

local frames, modules, objects = need("love/frames"), need("love/modules"), need("love/objects")

local input = {}
local held, x, y = {}, 0, 0

local function is_down(...)
  for _, name in ipairs(type((...)) == "table" and ... or { ... }) do
    if held[name] then return true end
  end
  return false
end

function input.pin()
  local keyboard, mouse = modules.keyboard, modules.mouse
  keyboard.isDown, keyboard.isScancodeDown, mouse.isDown = is_down, is_down, is_down
  function mouse.getPosition() return x, y end
  function mouse.getX() return x end
  function mouse.getY() return y end
  function mouse.setPosition(new_x, new_y) x, y = new_x, new_y end
  local Cursor = objects.class("Cursor", { "Object" }, { Type = { "arrow" } })
  local cursor
  function mouse.newCursor() return Cursor.new({}) end
  function mouse.setCursor(chosen) cursor = chosen end
  function mouse.getCursor() return cursor end
  mouse.getSystemCursor = mouse.newCursor
  -- The developer's own gamepad and browser are no part of a run.
  function modules.joystick.getJoysticks() return {} end
  function modules.joystick.getJoystickCount() return 0 end
  function modules.system.openURL() return true end
end

local function hold(name, seconds, down, up)
  held[name] = true
  modules.event.push(unpack(down))
  frames.play(seconds)
  held[name] = nil
  modules.event.push(unpack(up))
  frames.play()
end

function input.press(key, seconds)
  -- This refuses a name that no key has.
  modules.keyboard.getScancodeFromKey(key)
  frames.boot()
  hold(key, seconds, { "keypressed", key, key, false }, { "keyreleased", key, key })
end

function input.click(at_x, at_y, button)
  if type(at_x) ~= "number" or type(at_y) ~= "number" then error("ctx.click takes x and y, in pixels", 0) end
  frames.boot()
  modules.event.push("mousemoved", at_x, at_y, at_x - x, at_y - y, false)
  x, y, button = at_x, at_y, button or 1
  frames.play()
  hold(button, nil, { "mousepressed", x, y, button, false, 1 }, { "mousereleased", x, y, button, false, 1 })
end

return input
