-- `love.graphics` with no GPU. It keeps its settings and its transform, and draws nothing.

local modules, objects = need("love/modules"), need("love/objects")

local DEFAULTS = {
  Color = { 1, 1, 1, 1 }, BackgroundColor = { 0, 0, 0, 1 }, BlendMode = { "alpha", "alphamultiply" },
  ColorMask = { true, true, true, true }, DefaultFilter = { "linear", "linear", 1 }, LineWidth = { 1 },
  LineStyle = { "smooth" }, LineJoin = { "miter" }, PointSize = { 1 }, StencilTest = { "always", 0 },
  DepthMode = { "always", false }, MeshCullMode = { "none" }, FrontFaceWinding = { "ccw" }, Wireframe = { false },
  DPIScale = { 1 }, Active = { true }, Created = { true }, GammaCorrect = { false },
  RendererInfo = { "OpenGL", "3.3", "migrator", "none" },
}
-- What a common desktop can do.
local ABILITIES = {
  getSupported = { "clampzero", "lighten", "multicanvasformats", "glsl3", "instancing", "fullnpot", "pixelshaderhighp", "shaderderivatives" },
  getCanvasFormats = { "normal", "hdr", "r8", "rg8", "rgba8", "srgba8", "rgba16", "r16f", "rgba16f", "r32f", "rgba32f", "stencil8", "depth16", "depth24", "depth24stencil8" },
  getImageFormats = { "r8", "rg8", "rgba8", "rgba16", "rgba16f", "rgba32f", "DXT1", "DXT3", "DXT5" },
  getTextureTypes = { "2d", "array", "cube", "volume" },
}

local function describe_machine(graphics)
  for name, list in pairs(ABILITIES) do
    graphics[name] = function()
      local found = {}
      for _, ability in ipairs(list) do found[ability] = true end
      return found
    end
  end
  function graphics.getSystemLimits()
    return {
      pointsize = 64, texturesize = 16384, multicanvas = 8, canvasmsaa = 8, anisotropy = 16, cubetexturesize = 16384,
      volumetexturesize = 2048, texturelayers = 2048,
    }
  end
  function graphics.getStats()
    return {
      drawcalls = 0, drawcallsbatched = 0, canvasswitches = 0, shaderswitches = 0, texturememory = 0, images = 0,
      canvases = 0, fonts = 0,
    }
  end
  function graphics.validateShader() return true end
  function graphics.getWidth() return (modules.window.getMode()) end
  function graphics.getHeight() return (select(2, modules.window.getMode())) end
  function graphics.getDimensions() return graphics.getWidth(), graphics.getHeight() end
  graphics.getPixelWidth, graphics.getPixelHeight = graphics.getWidth, graphics.getHeight
  graphics.getPixelDimensions = graphics.getDimensions
end

local function keep_transform(graphics, settings)
  local transform, stack = modules.math.newTransform(), {}
  for _, name in ipairs({ "translate", "rotate", "scale", "shear" }) do
    graphics[name] = function(...) transform[name](transform, ...) end
  end
  function graphics.scale(x, y) transform:scale(x or 1, y or x or 1) end
  function graphics.origin() transform:reset() end
  function graphics.applyTransform(other) transform:apply(other) end
  function graphics.replaceTransform(other) transform = other:clone() end
  function graphics.transformPoint(x, y) return transform:transformPoint(x, y) end
  function graphics.inverseTransformPoint(x, y) return transform:inverseTransformPoint(x, y) end
  function graphics.getStackDepth() return #stack end
  local function refill(from, to)
    for name in pairs(to) do to[name] = nil end
    for name, value in pairs(from) do to[name] = value end
    return to
  end
  function graphics.push(kind) stack[#stack + 1] = { transform:clone(), kind == "all" and refill(settings, {}) } end
  function graphics.pop()
    local top = table.remove(stack) or error("Minimum stack depth reached (more pops than pushes?)", 0)
    transform = top[1]
    if top[2] then refill(top[2], settings) end
  end
  function graphics.reset()
    refill({}, settings)
    transform:reset()
  end
end

return function()
  local graphics, fonts = modules.graphics, need("love/fonts")
  local settings = objects.replace(graphics, DEFAULTS)
  for name, make in pairs(need("love/drawables")) do graphics[name] = make end
  describe_machine(graphics)
  keep_transform(graphics, settings)
  for _, name in ipairs({ "setColor", "setBackgroundColor" }) do
    local set = graphics[name]
    graphics[name] = function(first, ...)
      if type(first) == "table" then return set(unpack(first, 1, 4)) end
      if not tonumber(first) then error("bad argument #1 to '" .. name .. "' (number expected, got " .. type(first) .. ")", 0) end
      set(first, ...)
    end
  end
  local get_font, usual_font = graphics.getFont, nil
  function graphics.getFont()
    usual_font = usual_font or fonts.new()
    return get_font() or usual_font
  end
  function graphics.setNewFont(...)
    graphics.setFont(fonts.new(...))
    return get_font()
  end
  function graphics.stencil(draw) draw() end
  -- A retired ID that has no picture or no name crashes a real game here.
  function graphics.draw(drawable)
    if not objects.is(drawable, "Drawable") then
      error("bad argument #1 to 'draw' (Drawable expected, got " .. type(drawable) .. ")", 0)
    end
  end
  function graphics.print(text) fonts.plain(text) end
  graphics.printf = graphics.print
end
