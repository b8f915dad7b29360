-- Sources that play by the pinned clock. Real ones end by the real clock, so no two runs would be alike.

local modules, objects, world = need("love/modules"), need("love/objects"), need("lua/world")
local state = objects.state

local Source = objects.class("Source", { "Object" }, {
  Volume = { 1 }, Pitch = { 1 }, Looping = { false }, Relative = { false }, Position = { 0, 0, 0 }, Velocity = { 0, 0, 0 },
  Direction = { 0, 0, 0 }, VolumeLimits = { 0, 1 }, AttenuationDistances = { 1, 3.4e38 }, Rolloff = { 1 },
  AirAbsorption = { 0 }, Cone = { 2 * math.pi, 2 * math.pi, 0 }, FreeBufferCount = { 0 },
})
local methods, started = Source.methods, {}

-- A file is decoded only if the game asks about it.
local function sound_of(source)
  local shared = state(source).shared
  if not (objects.is(shared.from, "SoundData") or objects.is(shared.from, "Decoder")) then
    shared.from = modules.sound.newDecoder(shared.from)
  end
  return shared.from
end

local function scale(source, unit) return unit == "samples" and sound_of(source):getSampleRate() or 1 end

function methods:getDuration(unit) return sound_of(self):getDuration() * scale(self, unit) end
function methods:getChannelCount() return sound_of(self):getChannelCount() end

function methods:tell(unit)
  local source = state(self)
  local place = source.place + (source.since and (world.now - source.since) * self:getPitch() or 0)
  if source.since and place >= self:getDuration() then
    if self:isLooping() and self:getDuration() > 0 then
      place = place % self:getDuration()
    else
      self:stop()
      place = 0
    end
  end
  return place * scale(self, unit)
end

function methods:isPlaying()
  self:tell()
  return state(self).since ~= nil
end

function methods:play()
  if not self:isPlaying() then state(self).since, started[#started + 1] = world.now, self end
  return true
end

function methods:pause() state(self).place, state(self).since = self:tell(), nil end
function methods:stop() state(self).place, state(self).since = 0, nil end
function methods:seek(place, unit) state(self).place, state(self).since = place / scale(self, unit), state(self).since and world.now end
function methods.getActiveEffects() return {} end

local clone = methods.clone
function methods:clone()
  local made = clone(self)
  made:stop()
  return made
end

local function playing()
  local found, seen = {}, {}
  for _, source in ipairs(started) do
    if not seen[source] and source:isPlaying() then seen[source], found[#found + 1] = true, source end
  end
  started = { unpack(found) }
  return found
end

return function()
  local audio = modules.audio
  function audio.newSource(from, kind)
    if type(from) == "string" then assert(love.filesystem.read(from, 1)) end
    return Source.new({ shared = { from = from }, place = 0, Type = { n = 1, kind or "static" } })
  end
  function audio.newQueueableSource(rate, bits, channels)
    return audio.newSource(modules.sound.newSoundData(1, rate, bits, channels), "queue")
  end
  function audio.getActiveSourceCount() return #playing() end
  function audio.getRecordingDevices() return {} end
  audio.getSourceCount = audio.getActiveSourceCount
  for _, name in ipairs({ "play", "pause", "stop" }) do
    audio[name] = function(...)
      if name == "play" and not ... then error("bad argument #1 to 'play' (Source expected, got nil)", 0) end
      local sources = type((...)) == "table" and ... or ... and { ... } or playing()
      for _, source in ipairs(sources) do source[name](source) end
      return name == "play" or name == "pause" and sources or nil
    end
  end
end
