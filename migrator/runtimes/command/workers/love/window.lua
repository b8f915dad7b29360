-- `love.window`, for a window of the game's own size on one 1920 by 1080 display.

local modules, objects = need("love/modules"), need("love/objects")
local WIDTH, HEIGHT = 1920, 1080

return function(conf)
  local window, wanted = modules.window, conf.window or {}
  local width, height, flags
  objects.replace(window, {
    Title = { wanted.title or conf.title }, DPIScale = { 1 }, DesktopDimensions = { WIDTH, HEIGHT }, DisplayCount = { 1 },
    DisplayName = { "Display" }, DisplayOrientation = { "landscape" }, Position = { 0, 0, 1 }, VSync = { 1 },
    Focus = { true }, MouseFocus = { true }, Open = { true }, Visible = { true }, Maximized = { false },
    Minimized = { false }, DisplaySleepEnabled = { false },
  })

  function window.updateMode(new_width, new_height, given)
    if type(new_width) == "table" then new_width, new_height, given = width, height, new_width end
    width, height = new_width > 0 and math.floor(new_width) or WIDTH, new_height > 0 and math.floor(new_height) or HEIGHT
    for name in pairs(flags) do
      if given and given[name] ~= nil then flags[name] = given[name] end
    end
    flags.vsync = flags.vsync == true and 1 or flags.vsync or 0
    return true
  end
  function window.setMode(...)
    flags = {
      fullscreen = false, fullscreentype = "desktop", vsync = 1, msaa = 0, stencil = true, depth = 0, resizable = false,
      borderless = false, centered = true, display = 1, minwidth = 1, minheight = 1, highdpi = false,
      usedpiscale = true, refreshrate = 60, x = 0, y = 0,
    }
    return window.updateMode(...)
  end
  function window.getMode()
    local copy = {}
    for name, value in pairs(flags) do copy[name] = value end
    if flags.fullscreen and flags.fullscreentype == "desktop" then return WIDTH, HEIGHT, copy end
    return width, height, copy
  end
  function window.setFullscreen(on, kind) return window.updateMode({ fullscreen = on, fullscreentype = kind }) end
  function window.getFullscreen() return flags.fullscreen, flags.fullscreentype end
  function window.getFullscreenModes() return { { width = WIDTH, height = HEIGHT }, { width = 1280, height = 720 } } end
  function window.getSafeArea() return 0, 0, modules.graphics.getDimensions() end
  function window.setIcon() return true end
  function window.toPixels(...) return ... end
  window.fromPixels = window.toPixels
  -- It shows beside a failure, and the first button is pressed.
  function window.showMessageBox(title, message, buttons)
    print(title .. ": " .. message)
    return type(buttons) == "table" and 1 or true
  end
  window.setMode(wanted.width or 800, wanted.height or 600, wanted)
end
