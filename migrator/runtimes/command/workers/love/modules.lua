-- LÖVE's modules by name, also those that the game's conf.lua turned off. `engine.lua` fills this in.

return {}
