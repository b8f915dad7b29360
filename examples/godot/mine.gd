# Dig for ores. The first of each kind earns a medal and a prize, and time away earns a coin a minute.
extends Node

const ORES = ["tin", "gold"]
const PRIZE = 50
const SAVE = "user://mine.json"
# What earlier releases called things.
const RENAMED = {}

var ores = {}
var medals = []
var coins = 0
var seen := OS.get_unix_time()


func _ready():
	randomize()


func dig(ore):
	ores[ore] = ores.get(ore, 0) + randi() % 6 + 1
	award()


func award():
	for ore in ores:
		if not medals.has("first_" + ore):
			medals.append("first_" + ore)
			coins += PRIZE


func come_back():
	coins += (OS.get_unix_time() - seen) / 60
	seen = OS.get_unix_time()
	award()


func save_game():
	var file = File.new()
	file.open(SAVE, File.WRITE)
	file.store_string(to_json({"ores": ores, "medals": medals, "coins": coins, "seen": seen}))
	file.close()


func load_game():
	var file = File.new()
	file.open(SAVE, File.READ)
	var saved = parse_json(file.get_as_text())
	for ore in saved.ores:
		ores[RENAMED.get(ore, ore)] = int(saved.ores[ore])
	for medal in saved.medals:
		medals.append(RENAMED.get(medal, medal))
	coins = int(saved.coins)
	seen = int(saved.seen)
