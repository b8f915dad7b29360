-- The worker for LuaJIT and Lua 5.1 to 5.4. An adapter is a file that returns a table of functions.

local here = arg[0]:match("^(.*[/\\])")
dofile(here .. "modules.lua")(here:sub(1, -#"lua/" - 1))("lua/serve")({})
