# GDScript values in the workers' encoding, and back. Godot's own JSON rounds floats and turns integers into them.
extends Reference

var max_depth = 100
var problem = ""
var _path = []
var _tokens = []
var _next = 0


func encode(value):
	match typeof(value):
		TYPE_NIL, TYPE_BOOL:
			return to_json(value)
		TYPE_INT:
			return str(value)
		TYPE_REAL:
			return _float(value)
		TYPE_STRING:
			return _text(value)
		TYPE_RAW_ARRAY:
			return _tagged("bytes", '"%s"' % value.hex_encode())
		TYPE_DICTIONARY:
			return _map(value)
		TYPE_OBJECT:
			return _object(value) if is_instance_valid(value) else "null"
		TYPE_VECTOR2:
			return _map({"x": value.x, "y": value.y})
		TYPE_VECTOR3:
			return _map({"x": value.x, "y": value.y, "z": value.z})
	if typeof(value) < TYPE_ARRAY:
		return _text(var2str(value))
	var items = []
	for index in value.size():
		items.append(_child(index, value[index]))
	return "[" + _joined(items) + "]"


func decode(text):
	var token = RegEx.new()
	token.compile('"(?:[^"\\\\]++|\\\\.)*+"|[][{}]|[\\w.+-]+')
	_tokens = token.search_all(text)
	_next = 0
	return _read()


func _child(key, value):
	_path.append(str(key))
	if _path.size() > max_depth and not problem:
		var place = PoolStringArray(_path.slice(0, 7)).join(".")
		problem = "it contains itself, or is nested past the limit of %d levels, at %s" % [max_depth, place]
	var text = "null" if problem else encode(value)
	_path.pop_back()
	return text


func _map(value):
	var is_object = not value.has("$")
	for key in value:
		is_object = is_object and key is String
	var entries = []
	for key in value:
		var item = _child(key, value[key])
		entries.append(_text(key) + ":" + item if is_object else "[" + _child("key", key) + "," + item + "]")
	return "{" + _joined(entries) + "}" if is_object else _tagged("map", "[" + _joined(entries) + "]")


# An object stands for its script's variables.
func _object(value):
	if not value.get_script():
		return _text(value.resource_path if value is Resource else value.get_class())
	var fields = {}
	for property in value.get_property_list():
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			fields[property.name] = value.get(property.name)
	return _map(fields)


func _float(value):
	if is_nan(value) or is_inf(value):
		return _tagged("float", '"NaN"' if is_nan(value) else '"Infinity"' if value > 0 else '"-Infinity"')
	if value == floor(value) and abs(value) < 9e18:
		return str(int(value)) + ".0"
	if abs(value) < 1e15 and float(str(value)) == value:
		return str(value)
	var exponent = int(max(floor(log(abs(value)) / log(10)), -307))
	return "%.15fe%d" % [value / pow(10, exponent), exponent]


func _text(value):
	var text = value.replace("\\", "\\\\").replace('"', '\\"')
	if text.strip_escapes() != text:
		for code in range(1, 32):
			text = text.replace(char(code), "\\u%04x" % code)
	return '"' + text + '"'


func _tagged(kind, text):
	return '{"$":"' + kind + '","v":' + text + "}"


func _joined(items):
	return PoolStringArray(items).join(",")


func _read():
	var word = _tokens[_next].get_string()
	_next += 1
	if word != "[" and word != "{":
		return int(word) if word.is_valid_integer() else _scalar(word)
	var items = []
	while not _tokens[_next].get_string() in ["]", "}"]:
		items.append(_read())
	_next += 1
	if word == "[":
		return items
	var node = {}
	for index in range(0, items.size(), 2):
		node[items[index]] = items[index + 1]
	return _untag(node["$"], node.get("v")) if node.has("$") else node


func _scalar(word):
	var value = parse_json(word)
	if not value is String or not "\\ud" in word:
		return value
	# Godot 3 leaves the two halves of a character past U+FFFF apart, also where its strings could hold it.
	var text = ""
	for letter in value:
		if letter.ord_at(0) & 0xFFFC00 == 0xDC00 and text and (char(0x10000) + " ").ord_at(0) == 0x10000:
			var high = text.ord_at(text.length() - 1) & 0x3FF
			text = text.left(text.length() - 1) + char(0x10000 + (high << 10) + (letter.ord_at(0) & 0x3FF))
		else:
			text += letter
	return text


func _untag(kind, value):
	match kind:
		"map":
			var entries = {}
			for entry in value:
				entries[entry[0]] = entry[1]
			return entries
		"bytes":
			var bytes = []
			for index in range(0, value.length(), 2):
				bytes.append(("0x" + value.substr(index, 2)).hex_to_int())
			return PoolByteArray(bytes)
		"enum":
			return value[1]
		"int":
			return int(value)
		"fraction":
			return float(value.split("/")[0]) / float((value + "/1").split("/")[1])
		"float", "decimal":
			return {"NaN": NAN, "Infinity": INF, "-Infinity": -INF}.get(value, float(value))
	return value
