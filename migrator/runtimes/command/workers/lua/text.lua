-- UTF-8, for which only Lua 5.3 and later have a library.

local text = {}

-- Those of more than one byte, less overlong forms and surrogates.
local CHARACTERS = {
  "[\194-\223][\128-\191]",
  "\224[\160-\191][\128-\191]",
  "[\225-\236\238\239][\128-\191][\128-\191]",
  "\237[\128-\159][\128-\191]",
  "\240[\144-\191][\128-\191][\128-\191]",
  "[\241-\243][\128-\191][\128-\191][\128-\191]",
  "\244[\128-\143][\128-\191][\128-\191]",
}

function text.is_utf8(bytes)
  for index = 1, #CHARACTERS do
    if not bytes:find("[\128-\255]") then return true end
    bytes = bytes:gsub(CHARACTERS[index], "?")
  end
  return not bytes:find("[\128-\255]")
end

function text.printable(bytes) return text.is_utf8(bytes) and bytes or (bytes:gsub("[\128-\255]", "?")) end

function text.character(code)
  if code < 0x80 then return string.char(code) end
  local tail, room = "", 0x40
  while code >= room do
    tail, code, room = string.char(0x80 + code % 0x40) .. tail, math.floor(code / 0x40), math.floor(room / 2)
  end
  return string.char(0x100 - 2 * room + code) .. tail
end

return text
