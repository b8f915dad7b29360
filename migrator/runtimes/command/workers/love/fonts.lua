-- Fonts that measure text with the engine's own rasterizer, and draw nothing.

local modules, objects = need("love/modules"), need("love/objects")
local state = objects.state
local utf8 = require("utf8")

local fonts = {}
local Font = objects.class("Font", { "Object" }, { LineHeight = { 1 }, Filter = { "linear", "linear", 1 }, DPIScale = { 1 } })
local methods = Font.methods

-- A text may also be a list of colours and texts.
function fonts.plain(text)
  if type(text) == "string" or type(text) == "number" then return tostring(text) end
  if type(text) ~= "table" then error("bad argument #1 (string expected, got " .. type(text) .. ")", 0) end
  local parts = {}
  for _, part in ipairs(text) do parts[#parts + 1] = type(part) ~= "table" and part or nil end
  return table.concat(parts)
end

local function measured(rasterizer) return Font.new({ rasterizer = rasterizer, advances = {} }) end

function fonts.new(first, ...)
  if objects.is(first, "Rasterizer") then return measured(first) end
  return measured(modules.font.newRasterizer(first or 12, ...))
end

function fonts.from_image(image, ...)
  image = objects.is(image, "ImageData") and image or modules.image.newImageData(image)
  return measured(modules.font.newImageRasterizer(image, ...))
end

function methods:getHeight() return state(self).rasterizer:getHeight() end
function methods:getAscent() return state(self).rasterizer:getAscent() end
function methods:getDescent() return state(self).rasterizer:getDescent() end
function methods:hasGlyphs(...) return state(self).rasterizer:hasGlyphs(...) end
function methods.getKerning() return 0 end
methods.getBaseline = methods.getAscent

function methods:getWidth(text)
  local font, widest, width = state(self), 0, 0
  for _, code in utf8.codes(fonts.plain(text)) do
    font.advances[code] = font.advances[code] or font.rasterizer:getGlyphData(code):getAdvance()
    width = code == 10 and 0 or width + font.advances[code]
    widest = math.max(widest, width)
  end
  return widest
end

function methods:getWrap(text, limit)
  local lines, widest = {}, 0
  local function add(line) lines[#lines + 1], widest = line, math.max(widest, self:getWidth((line:gsub(" +$", "")))) end
  for paragraph in (fonts.plain(text) .. "\n"):gmatch("(.-)\n") do
    local line = paragraph:match("^ *")
    for word, spaces in paragraph:gmatch("([^ ]+)( *)") do
      if line:find("[^ ]") and self:getWidth(line .. word) > limit then
        add(line)
        line = ""
      end
      line = line .. word .. spaces
    end
    add(line)
  end
  return widest, lines
end

return fonts
