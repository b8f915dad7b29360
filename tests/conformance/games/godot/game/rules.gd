static func fail(key):
	return {}[key]


class Mine:
	var coins = 0


class Receipt:
	var coins = 0
