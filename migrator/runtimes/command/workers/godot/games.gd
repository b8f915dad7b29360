# Whether what a call returned is the next game.
extends Reference


# A plain container may as well be a report of what the call did, so it must also look like the game.
static func is_next(result, game) -> bool:
	if typeof(result) != typeof(game):
		return false
	if typeof(game) == TYPE_OBJECT:
		if not is_instance_valid(result):
			return false
		# A call that frees the old game can only have returned its successor.
		if not is_instance_valid(game):
			return result.get_script() != null
		return result.get_class() == game.get_class() and result.get_script() == game.get_script()
	if typeof(game) != TYPE_DICTIONARY and typeof(game) != TYPE_ARRAY:
		return false
	var shared = 0
	for part in game:
		shared += int(result.has(part))
	return 2 * shared > game.size()


# Arrays have no identity that a script can see, so equal ones count as the same.
static func is_same(result, game) -> bool:
	return typeof(result) == typeof(game) and result == game
