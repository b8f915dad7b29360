-- Keeps the save folder of `love.filesystem` in the run's own, and its times on the pinned clock.

local failures, world = need("lua/failures"), need("lua/world")

-- LÖVE would go by the name of the game's file or folder, which a revision does not have.
local IDENTITY = "game"
-- A file's time comes from another of the system's clocks than `os.time`, and may be on either side of it.
local SLACK = 2

local files, filesystem = {}, love.filesystem

local function guard_identity()
  local set_identity = filesystem.setIdentity
  function filesystem.setIdentity(name, ...)
    local home = filesystem.getAppdataDirectory()
    for _, folder in ipairs({ home, home .. "/" .. tostring(name), home .. "/love/" .. tostring(name) }) do
      if not world.is_inside(folder) then
        failures.raise("migrator refuses a save folder outside the run's own folders: " .. folder)
      end
    end
    return set_identity(name, ...)
  end
end

-- The system stamps a new file with the real time. Those that came with the save have the time of its writing.
local function pin_times(clock)
  local get_info, began, stamps = filesystem.getInfo, os.time(), {}
  function filesystem.getInfo(path, ...)
    local info = get_info(path, ...)
    local real = info and info.modtime
    if real and filesystem.getRealDirectory(path) ~= filesystem.getSaveDirectory() then
      info.modtime = 0
    elseif real and real >= began - SLACK and real <= os.time() + SLACK and math.abs(real - clock) > SLACK then
      stamps[path .. real] = stamps[path .. real] or math.floor(world.now)
      info.modtime = stamps[path .. real]
    end
    return info
  end
end

function files.enter(start)
  local folder = os.getenv("MIGRATOR_LOVE_FOLDER")
  guard_identity()
  filesystem.setIdentity(IDENTITY, true)
  pin_times(start.clock)
  local plain_path_of = failures.path_of
  function failures.path_of(file)
    local is_source = folder ~= "." and file ~= start.adapter and filesystem.getRealDirectory(file) == filesystem.getSource()
    return is_source and not file:find("^%.") and folder .. "/" .. file or plain_path_of(file)
  end
end

return files
