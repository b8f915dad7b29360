extends Node

const Rules = preload("game/rules.gd")

var NOT_A_FUNCTION = 1
var early = randi()
var hoarded = []
# at import


func echo(value):
	return value


func pair(first, second):
	return [first, second]


func context(ctx):
	return {"dir": ctx.dir, "seed": ctx.seed, "revision": ctx.revision}


func new(_ctx):
	return _holding(Rules.Mine.new(), 5)


func observe(game):
	return game


func next_game(game):
	yield(get_tree(), "idle_frame")
	return _holding(Rules.Mine.new(), game.coins + 1)


func play_on(ctx):
	var game = ctx.game if ctx.game else _holding(Rules.Mine.new(), 0)
	game.coins += 1
	return game


func idle(_ctx):
	pass


func receipt(_game):
	return _holding(Rules.Receipt.new(), 50)


func now():
	return [OS.get_unix_time(), OS.get_datetime().hour]


func wait(value, ctx):
	ctx.advance(value)


func roll():
	randomize()
	var own = RandomNumberGenerator.new()
	own.randomize()
	return [randi(), own.randi()]


func rolled_at_import():
	return early


func store(value, ctx):
	var file = File.new()
	file.open(ctx.dir + "/slot", File.WRITE)
	file.store_string(value)


func stored(ctx):
	var file = File.new()
	return file.get_as_text() if file.open(ctx.dir + "/slot", File.READ) == OK else ""


func count():
	Engine.set_meta("visits", Engine.get_meta("visits") + 1 if Engine.has_meta("visits") else 1)
	return Engine.get_meta("visits")


func say(value):
	print(value)


func flood():
	for _line in 1500:
		print("x".repeat(1000) + '\n{"value":1}')
	return 2


func fail_in_game(value):
	Rules.fail(value)


func fail_in_adapter():
	return {}.absent


func recurse():
	return 1 + recurse()


func cycle():
	var hero = {}
	hero.pet = {"owner": hero}
	return {"hero": hero}


func nest(value):
	return [nest(value - 1)] if value else 0


func text_of(value):
	return "x".repeat(value)


func hoard():
	hoarded.resize(9 << 20)
	hang()


func hang():
	while true:
		pass


func leave():
	get_tree().quit()
	yield(get_tree(), "node_renamed")


func crash():
	OS.kill(OS.get_process_id())


func _holding(object, coins):
	object.coins = coins
	return object
