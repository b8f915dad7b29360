function love.conf(t)
  t.identity = "mine"
  t.window.title = "Mine"
  t.window.width, t.window.height = 320, 240
end
