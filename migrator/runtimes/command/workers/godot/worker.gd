# The worker for Godot 3. Frames pass only while an adapter's function waits in `yield`.
extends SceneTree

const Games = preload("games.gd")
const Wire = preload("wire.gd")

var _world
var _adapter
var _game


class Context:
	var dir
	var revision
	var game setget , _lend_game
	var game_was_read = false
	var _seed

	func advance(seconds):
		Engine.get_meta("migrator").now += seconds

	func _lend_game():
		game_was_read = true
		return game

	# `seed` is a built-in function, so no variable can have its name.
	func _get(property):
		return _seed if property == "seed" else null


func _initialize():
	_world = Engine.get_meta("migrator")
	var script = load("res://" + _world.start.adapter)
	if not script or not script.can_instance():
		_fail("error", "%s could not be loaded" % _world.start.adapter)
		return
	# An adapter's `new` hides the script's own.
	_adapter = ClassDB.instance(script.get_instance_base_type())
	_adapter.set_script(script)
	if _adapter is Node:
		root.add_child(_adapter)
	var names = {}
	while script:
		for method in script.get_script_method_list():
			names[method.name] = method.args.size()
		script = script.get_base_script()
	_succeed(Wire.new().encode(names.keys()), _world.now)
	_serve(names)


func _serve(argument_counts):
	while true:
		var request = _world.next_request()
		var before = _world.now
		var given = {"game": _game, "value": request.get("value"), "ctx": _context(request)}
		var arguments = []
		for name in request.args:
			arguments.append(given[name])
		if argument_counts.get(request.name) != arguments.size():
			_fail("error", "the adapter needs `func %s(%s)`" % [request.name, PoolStringArray(request.args).join(", ")])
			continue
		_world.was_read = false
		seed(request.seed)
		var result = _adapter.callv(request.name, arguments)
		if result is GDScriptFunctionState:
			result = yield(result, "completed")
		var played = null
		if request.get("plays_on"):
			played = {"read": given.ctx.game_was_read, "same": result == null or Games.is_same(result, _game)}
			result = _game if result == null else result
		if request.result == "game" or request.get("may_return_game") and Games.is_next(result, _game):
			_game = result
		var wire = Wire.new()
		wire.max_depth = _world.start.max_depth
		var text = wire.encode(result if request.result == "value" else played)
		if wire.problem:
			_fail("shape", wire.problem)
		else:
			_succeed(text, before)


func _context(request):
	var context = Context.new()
	context.dir = _world.start.dir.replace("\\", "/")
	context.revision = request.get("revision", _world.start.revision)
	context._seed = _world.start.ctx_seed
	context.game = _game if request.get("plays_on") else null
	return context


func _succeed(text, before):
	var rest = [Wire.new().encode(_world.now - before), to_json(_world.was_read)]
	_world.answer('{"value":' + text + ',"advanced":%s,"read_clock":%s}' % rest)


func _fail(kind, message):
	_world.answer(Wire.new().encode({"error": {"kind": kind, "message": message}}))
