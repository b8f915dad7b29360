extends Node


func new(_ctx):
	return Mine


func scenario_every_ore(_ctx):
	for ore in Mine.ORES:
		Mine.dig(ore)
	return Mine


func save(game, _ctx):
	game.save_game()


func load(_ctx):
	Mine.load_game()
	return Mine


func resume(game, _ctx):
	game.come_back()


func observe(game):
	return {"ids": {"ores": game.ores, "medals": game.medals}, "balances": {"coins": game.coins}}


func catalog():
	var medals = {}
	for ore in Mine.ORES:
		medals["first_" + ore] = {"coins": Mine.PRIZE}
	return {"ores": Mine.ORES, "medals": medals}
