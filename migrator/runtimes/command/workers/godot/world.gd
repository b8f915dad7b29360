# The first autoload: it takes the start request, so that the game's own autoloads wake in a pinned world.
extends Node

const Wire = preload("wire.gd")

var start
var now = 0.0
var was_read = false
var _requests
var _position = 0


func _init():
	for argument in OS.get_cmdline_args():
		if argument.begins_with("--requests="):
			_requests = argument.trim_prefix("--requests=")
	start = next_request()
	now = start.clock
	seed(start.seed)
	Engine.set_meta("migrator", self)
	if not _plain(OS.get_user_data_dir()).begins_with(_plain(start.room) + "/"):
		var message = "This Godot keeps user:// outside the run's own folders, so the game was not run."
		answer('{"error":{"kind":"unavailable","message":"%s"}}' % message)
		# The game's autoloads must never be reached.
		while true:
			OS.delay_msec(1000)


func _enter_tree():
	if OS.get_environment("MIGRATOR_PORT_CHECK"):
		var _connected = get_tree().connect("node_added", self, "_guard_request")


# A scene makes this node with no call that could be rewritten.
func _guard_request(node):
	if node is HTTPRequest and not node.get_script():
		node.set_script(load("res://.migrator/HTTPRequest.gd"))


func next_request():
	var pause = 200
	while true:
		var file = _opened(_requests, File.READ)
		var size = file.get_len() - _position
		file.seek(_position)
		var bytes = file.get_buffer(size) if size else PoolByteArray()
		file.close()
		if size and bytes[size - 1] == 10:
			_position += size
			return Wire.new().decode(bytes.get_string_from_utf8())
		OS.delay_usec(pause)
		pause = int(min(pause * 1.3, 5000))


func answer(line):
	var file = _opened(OS.get_environment("MIGRATOR_ANSWERS"), File.READ_WRITE)
	file.seek_end()
	file.store_line(line)
	file.close()


# On Windows it cannot be opened at the moment when the verifier has it.
func _opened(path, mode):
	var file = File.new()
	while file.open(path, mode) != OK:
		OS.delay_msec(1)
	return file


func _plain(path):
	return path.replace("\\", "/").to_lower()
