-- What `love.graphics` makes. Each knows its size and its settings, and holds no pixels.

local fonts, modules, objects = need("love/fonts"), need("love/modules"), need("love/objects")
local state = objects.state

local make = {}
local DRAWABLE, TEXTURE = { "Drawable", "Object" }, { "Texture", "Drawable", "Object" }
local TEXTURE_DEFAULTS = {
  Filter = { "linear", "linear", 1 }, Wrap = { "clamp", "clamp", "clamp" }, DPIScale = { 1 }, Format = { "rgba8" },
  TextureType = { "2d" }, Depth = { 1 }, LayerCount = { 1 }, MipmapCount = { 1 }, MSAA = { 0 }, MipmapMode = { "none" },
  Readable = { true }, Compressed = { false },
}

local function sized(class)
  local methods = class.methods
  function methods:getWidth() return state(self).width end
  function methods:getHeight() return state(self).height end
  function methods:getDimensions() return self:getWidth(), self:getHeight() end
  methods.getPixelWidth, methods.getPixelHeight = methods.getWidth, methods.getHeight
  methods.getPixelDimensions = methods.getDimensions
  return class
end

local Image = sized(objects.class("Image", TEXTURE, TEXTURE_DEFAULTS))
local Canvas = sized(objects.class("Canvas", TEXTURE, TEXTURE_DEFAULTS))

local function texture(class, width, height)
  return class.new({ width = width, height = height, Filter = { n = 3, modules.graphics.getDefaultFilter() } })
end

-- Decoding every picture would take most of a launch, and a PNG starts with its size.
local function size_of(source)
  if type(source) == "table" then return size_of(source[1]) end
  if type(source) == "string" then
    local head = love.filesystem.read(source, 24)
    if head and #head == 24 and head:sub(1, 4) == "\137PNG" then
      local width, height = modules.data.unpack(">I4I4", head, 17)
      return width, height
    end
  end
  if objects.is(source, "ImageData") or objects.is(source, "CompressedImageData") then return source:getDimensions() end
  return modules.image[modules.image.isCompressed(source) and "newCompressedData" or "newImageData"](source):getDimensions()
end

function make.newImage(source) return texture(Image, size_of(source)) end
make.newArrayImage, make.newCubeImage, make.newVolumeImage = make.newImage, make.newImage, make.newImage

function make.newCanvas(width, height)
  return texture(Canvas, math.floor(width or modules.graphics.getWidth()), math.floor(height or modules.graphics.getHeight()))
end
function Canvas.methods:newImageData() return modules.image.newImageData(self:getDimensions()) end
function Canvas.methods:renderTo(draw, ...)
  local before = modules.graphics.getCanvas()
  modules.graphics.setCanvas(self)
  draw(...)
  modules.graphics.setCanvas(before)
end

local Quad = objects.class("Quad", { "Object" }, { Layer = { 1 } })
function make.newQuad(x, y, width, height, whole_width, whole_height)
  if objects.is(whole_width, "Texture") then whole_width, whole_height = whole_width:getDimensions() end
  return Quad.new({ Viewport = { n = 4, x, y, width, height }, TextureDimensions = { n = 2, whole_width, whole_height } })
end

local Shader = objects.class("Shader", { "Object" }, { Warnings = { "" }, Uniform = { true } })
function make.newShader() return Shader.new({}) end

local Batch = objects.class("SpriteBatch", DRAWABLE, {})
function make.newSpriteBatch(image, size)
  return Batch.new({ Texture = { n = 1, image }, BufferSize = { n = 1, size or 1000 }, count = 0 })
end
function Batch.methods:add()
  state(self).count = state(self).count + 1
  return state(self).count
end
function Batch.methods:clear() state(self).count = 0 end
function Batch.methods:getCount() return state(self).count end
Batch.methods.addLayer = Batch.methods.add

local Particles = objects.class("ParticleSystem", DRAWABLE, {
  Count = { 0 }, Position = { 0, 0 }, EmissionRate = { 0 }, EmitterLifetime = { -1 }, ParticleLifetime = { 0, 0 },
  Direction = { 0 }, Spread = { 0 }, Speed = { 0, 0 }, Offset = { 0, 0 }, Sizes = { 1 }, Active = { false },
  Paused = { false }, Stopped = { true },
})
function make.newParticleSystem(image, size)
  return Particles.new({ Texture = { n = 1, image }, BufferSize = { n = 1, size or 1000 } })
end
Particles.methods.moveTo = Particles.methods.setPosition

local Mesh = objects.class("Mesh", DRAWABLE, { DrawMode = { "fan" } })
function make.newMesh(first, second)
  local has_format = type(first) == "table" and type(first[1]) == "table" and type(first[1][1]) == "string"
  local given = has_format and second or first
  local mesh = Mesh.new({ vertices = {}, VertexCount = { n = 1, type(given) == "table" and #given or tonumber(given) or 0 } })
  mesh:setVertices(given)
  return mesh
end
function Mesh.methods:setVertex(index, first, ...) state(self).vertices[index] = type(first) == "table" and first or { first, ... } end
function Mesh.methods:getVertex(index) return unpack(state(self).vertices[index] or { 0, 0, 0, 0, 1, 1, 1, 1 }) end
function Mesh.methods:setVertices(vertices, first)
  for index, vertex in ipairs(type(vertices) == "table" and vertices or {}) do self:setVertex(index + (first or 1) - 1, vertex) end
end

local Text = sized(objects.class("Text", DRAWABLE, {}))
function make.newText(font, text)
  local made = Text.new({ Font = { n = 1, font } })
  made:set(text)
  return made
end
function Text.methods:setf(text, limit)
  local width, lines = self:getFont():getWrap(text or "", limit)
  state(self).width, state(self).height = width, width > 0 and #lines * self:getFont():getHeight() or 0
  return 1
end
function Text.methods:set(text) return self:setf(text, math.huge) end
function Text.methods:clear() self:set("") end
Text.methods.add, Text.methods.addf = Text.methods.set, Text.methods.setf

-- A video is over as soon as it starts.
local Video = sized(objects.class("Video", DRAWABLE, TEXTURE_DEFAULTS))
function make.newVideo(source)
  if type(source) == "string" then assert(love.filesystem.read(source, 1)) end
  return texture(Video, modules.graphics.getDimensions())
end
for _, name in ipairs({ "play", "pause", "seek", "rewind", "setSource" }) do Video.methods[name] = function() end end
function Video.methods.isPlaying() return false end
function Video.methods.tell() return 0 end

make.newFont, make.newImageFont = fonts.new, fonts.from_image

return make
